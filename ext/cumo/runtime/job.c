#include "runtime/job.h"

#include <string.h>

#include "backend/tape.h"
#include "base/overlap.h"
#include "base/thresholds.h"
#include "memory/pin.h"
#include "runtime/execute.h"
#include "runtime/flush.h"
#include "runtime/readers.h"
#include "runtime/record.h"
#include "runtime/update.h"

#define EACH_PORT for (cumo_port *port = job->ports; port < job->ports + job->port_count; port++)

#define ROW(id, function, type, purity, library, untraceable) \
    {sizeof(type), CUMO_##purity, CUMO_LIBRARY_##library, untraceable},
static const struct {
    size_t bytes;
    cumo_purity purity;
    cumo_library library;
    const char *untraceable;
} primitives[CUMO_PRIMITIVE_COUNT] = {CUMO_EACH_PRIMITIVE(ROW)};

bool
cumo_require_library(cumo_call *call, cumo_primitive primitive, int place)
{
    const cumo_backend *backend = cumo_plain_backend_at(place);
    cumo_library library = primitives[primitive].library;
    return library == CUMO_LIBRARY_NONE || !backend->open_library || backend->open_library(call, place, library);
}

void
cumo_job_start(cumo_job *job, cumo_call *call, cumo_primitive primitive, void *description, int place)
{
    memset(job, 0, offsetof(cumo_job, inline_ports));
    job->call = call;
    job->primitive = primitive;
    job->place = place;
    job->description = description;
    job->description_bytes = primitives[primitive].bytes;
    job->ports = job->inline_ports;
    job->port_capacity = CUMO_JOB_INLINE_PORTS;
    if (place == CUMO_TRACED && primitives[primitive].untraceable)
        job->has_failed = !cumo_fail_untraceable(call, primitives[primitive].untraceable);
}

static bool
make_room(cumo_job *job)
{
    if (job->port_count < job->port_capacity) return true;
    cumo_port *ports = cumo_scratch(job->call, 4 * (size_t)job->port_capacity * sizeof *ports);
    if (!ports) return false;
    job->ports = memcpy(ports, job->ports, (size_t)job->port_count * sizeof *ports);
    job->port_capacity *= 4;
    return true;
}

void
cumo_job_uses(cumo_job *job, void *field, const cumo_array *array, cumo_port_role role)
{
    job->has_failed =
        job->has_failed || !array || !cumo_call_claim(job->call, &array->buffer->claim) || !make_room(job);
    if (!job->has_failed) job->ports[job->port_count++] = (cumo_port){field, array, role, NULL};
}

cumo_array *
cumo_job_makes(cumo_job *job, void *field, cumo_dtype dtype, cumo_layout *shape)
{
    cumo_array *array = cumo_array_new(job->call, dtype, shape ? cumo_layout_compact(job->call, shape) : NULL);
    cumo_job_uses(job, field, array, CUMO_PORT_FILLS);
    return array;
}

/* The fields are pointers of several types. */
static bool
set_field(void *field, const void *address)
{
    memcpy(field, (const void *)&address, sizeof address);
    return address != NULL;
}

static char *
first_element(char *address, cumo_dtype dtype, const cumo_layout *layout)
{
    return address ? address + cumo_dtype_bytes(dtype, layout->offset) : NULL;
}

static char *
address_to_read(cumo_call *call, cumo_storage *storage, const cumo_layout *layout, int place)
{
    if (!storage) return NULL;
    char *address =
        storage->pin ? cumo_pin_read(call, storage, layout, place) : cumo_storage_read(call, storage, place);
    return first_element(address, storage->dtype, layout);
}

static char *
address_to_update(cumo_call *call, const cumo_array *array, int place)
{
    cumo_storage *storage = array->buffer->storage;
    char *address =
        storage->pin ? cumo_pin_start_writing(call, storage, place) : cumo_storage_read(call, storage, place);
    cumo_storage_forget(storage); /* The job may fail after it has begun to write. */
    return first_element(address, array->dtype, array->layout);
}

/* Memory that lasts until the call ends. */
static void *
borrow_memory(cumo_call *call, size_t bytes, int place)
{
    cumo_storage *storage = cumo_storage_new(call, CUMO_UINT8, (int64_t)bytes);
    return storage ? cumo_storage_reserve(call, storage, place) : NULL;
}

static bool
bind_table(cumo_call *call, char *description, cumo_job_table table, int place)
{
    if (table.bytes == 0) return true;
    if (place == CUMO_HOST || place == CUMO_TRACED)
        return set_field(description + table.field, description + table.start);
    void *copy = borrow_memory(call, table.bytes, place);
    return set_field(description + table.field, copy) &&
           cumo_upload(call, place, copy, description + table.start, table.bytes);
}

static bool
needs_fresh_storage(const cumo_port *port)
{
    const cumo_array *array = port->array;
    return port->role == CUMO_PORT_FILLS && !array->buffer->storage && array->layout->size == array->buffer->count &&
           (array->layout->dense || array->layout->size == 0);
}

static bool
writes_in_place(const cumo_port *port)
{
    return port->role == CUMO_PORT_UPDATES || (port->role == CUMO_PORT_FILLS && !port->fresh);
}

static size_t
bytes_of(const cumo_port *port)
{
    return cumo_dtype_bytes(port->array->dtype, port->array->layout->size);
}

/* Comes before the writes, which would otherwise save a copy of what these read. */
static bool
compute_operands(const cumo_job *job)
{
    cumo_storage *roots[CUMO_PLAN_ROOTS];
    int count = 0;
    EACH_PORT
    {
        cumo_storage *storage = port->array->buffer->storage;
        if (storage && storage->node) roots[count++] = storage;
        if (count < CUMO_PLAN_ROOTS) continue;
        if (!cumo_flush_all(job->call, roots, count, CUMO_FLUSH_DEMANDED)) return false;
        count = 0;
    }
    return count == 0 || cumo_flush_all(job->call, roots, count, CUMO_FLUSH_DEMANDED);
}

static bool
prepare_target(cumo_call *call, const cumo_array *array)
{
    cumo_storage *storage = cumo_storage_for_writing(call, array);
    return storage && cumo_clear_readers(call, storage, array->layout);
}

static bool
prepare_port(cumo_call *call, cumo_port *port)
{
    if (!needs_fresh_storage(port)) return !writes_in_place(port) || prepare_target(call, port->array);
    port->fresh = cumo_storage_new(call, port->array->dtype, port->array->buffer->count);
    return port->fresh != NULL;
}

static void *
address_of(const cumo_job *job, const cumo_port *port)
{
    cumo_call *call = job->call;
    if (port->fresh) return cumo_storage_reserve(call, port->fresh, job->place);
    cumo_storage *storage = cumo_array_storage(call, port->array);
    if (!storage) return NULL;
    return port->role == CUMO_PORT_READS ? address_to_read(call, storage, port->array->layout, job->place)
                                         : address_to_update(call, port->array, job->place);
}

/* All other work comes before the first address is taken, since it may move a small array. Targets are bound first,
 * so that a read of one that is pinned elsewhere finds the same copy. */
bool
cumo_job_bind(cumo_job *job)
{
    if (job->has_failed || !compute_operands(job)) return false;
    EACH_PORT if (!prepare_port(job->call, port)) return false;
    EACH_PORT if (writes_in_place(port) && !set_field(port->field, address_of(job, port))) return false;
    EACH_PORT if (!writes_in_place(port) && !set_field(port->field, address_of(job, port))) return false;
    return bind_table(job->call, job->description, job->table, job->place);
}

static bool
copy_within(const cumo_job *job, void *target, const void *source, size_t bytes)
{
    cumo_crossing copy = {target, source, job->place, bytes};
    return job->place == CUMO_HOST ? cumo_upload(job->call, CUMO_HOST, target, source, bytes)
                                   : cumo_backend_at(job->place)->copy_across(job->call, job->place, &copy);
}

static void *
field_of(const cumo_port *port)
{
    void *address;
    memcpy((void *)&address, port->field, sizeof address);
    return address;
}

/* Points the job at fresh memory for each dense array that it would write in place, and runs it. */
static bool
run_staged(const cumo_job *job, void *const *targets)
{
    EACH_PORT
    {
        if (!writes_in_place(port)) continue;
        void *memory = borrow_memory(job->call, bytes_of(port), job->place);
        if (!set_field(port->field, memory)) return false;
        if (port->role == CUMO_PORT_UPDATES && !copy_within(job, memory, targets[port - job->ports], bytes_of(port)))
            return false;
    }
    return cumo_run_primitive(job->call, job->primitive, job->place, job->description);
}

static bool
copy_back(const cumo_job *job, void *const *targets)
{
    job->call->is_committed = true;
    EACH_PORT
    {
        if (writes_in_place(port) && !copy_within(job, targets[port - job->ports], field_of(port), bytes_of(port)))
            return false;
    }
    return true;
}

static bool
run_bound(const cumo_job *job)
{
    cumo_call *call = job->call;
    size_t bytes_in_place = 0;
    EACH_PORT bytes_in_place += writes_in_place(port) ? bytes_of(port) : 0;
    if (job->port_count <= CUMO_JOB_INLINE_PORTS && cumo_stages_job(job->host_time, job->place, bytes_in_place)) {
        void *targets[CUMO_JOB_INLINE_PORTS] = {0};
        size_t loans = call->loan_count;
        EACH_PORT targets[port - job->ports] = field_of(port);
        if (run_staged(job, targets)) return copy_back(job, targets);
        if (!cumo_staging_gives_way(call)) return false;
        cumo_return_loans(call, loans);
        EACH_PORT set_field(port->field, targets[port - job->ports]);
    }
    call->is_committed |= bytes_in_place > 0;
    return cumo_run_primitive(call, job->primitive, job->place, job->description);
}

static bool
trace_bound(const cumo_job *job)
{
    cumo_job_field *fields = cumo_scratch(job->call, (size_t)job->port_count * sizeof *fields);
    if (!fields) return false;
    EACH_PORT
    {
        fields[port - job->ports] =
            (cumo_job_field){(size_t)((char *)port->field - (char *)job->description), port->role != CUMO_PORT_READS,
                             port->role == CUMO_PORT_FILLS, port->array->dtype, port->array->layout->size};
    }
    bool is_effect = primitives[job->primitive].purity == CUMO_EFFECT;
    return cumo_tape_add_job(job->call, &(cumo_traced_job){job->primitive, is_effect, job->description,
                                                           job->description_bytes, fields, job->port_count});
}

bool
cumo_job_launch(cumo_job *job)
{
    if (!(job->place == CUMO_TRACED ? trace_bound : run_bound)(job)) return false;
    EACH_PORT
    {
        if (port->fresh) cumo_buffer_attach(port->array->buffer, port->fresh);
        if (port->role != CUMO_PORT_READS) cumo_job_target_finish(port->array, job->place);
    }
    return true;
}

/* The port of the job's only result, if the job may wait for a plan. A long one does not, so that the device works
 * while Ruby records. */
static const cumo_port *
find_deferred_result(const cumo_job *job)
{
    if (job->place == CUMO_HOST || !cumo_setting.fusion || job->has_failed || job->cannot_wait ||
        primitives[job->primitive].purity == CUMO_EFFECT || job->port_count > CUMO_FUNCTION_ARGUMENTS)
        return NULL;
    const cumo_port *result = NULL;
    double work = job->device_work;
    EACH_PORT
    {
        const cumo_storage *storage = port->array->buffer->storage;
        work += (double)bytes_of(port);
        if (port->role == CUMO_PORT_READS && storage && !storage->pin) continue;
        if (result || !needs_fresh_storage(port)) return NULL;
        result = port;
    }
    return work <= CUMO_DEFERRED_JOB_BYTES ? result : NULL;
}

/* A write may point a reader at a dense copy of its part. A job has its strides in its description, so its part is the
 * whole run from its first element to its last. */
static cumo_array *
run_of(cumo_call *call, const cumo_array *array)
{
    const cumo_layout *layout = array->layout;
    if (layout->dense) return (cumo_array *)array;
    cumo_shape length = {1, {cumo_layout_span(layout).high - layout->offset + 1}};
    return cumo_array_view(call, array, cumo_layout_dense(call, &length, layout->offset));
}

static bool
defer(const cumo_job *job, const cumo_port *result)
{
    cumo_call *call = job->call;
    if (!cumo_require_library(call, job->primitive, job->place) || !cumo_make_room_for_due(call)) return false;
    const char *description = job->description;
    cumo_recorded_job head = {job->primitive, call->allows_tf32, .table = job->table,
                              .description_bytes = job->description_bytes,
                              .result_field = (size_t)((char *)result->field - description)};
    cumo_array *operands[CUMO_FUNCTION_ARGUMENTS];
    int arity = 0;
    EACH_PORT
    {
        if (port == result) continue;
        head.operand_fields[arity] = (size_t)((char *)port->field - description);
        operands[arity] = run_of(call, port->array);
        if (!operands[arity++]) return false;
    }
    cumo_dtype dtype = result->array->dtype;
    cumo_node_form form = {{CUMO_OP_CALL, dtype, dtype},
                           .shape = cumo_layout_compact(call, result->array->layout),
                           .place = job->place,
                           .job_bytes = sizeof head + job->description_bytes};
    cumo_storage *pending = form.shape ? cumo_record(call, &form, operands, arity) : NULL;
    if (!pending) return false;
    *pending->node->job = head;
    memcpy(pending->node->job->description, description, job->description_bytes);
    cumo_node_set_due(pending->node, true);
    cumo_buffer_attach(result->array->buffer, pending);
    return true;
}

bool
cumo_job_run(cumo_job *job)
{
    const cumo_port *result = find_deferred_result(job);
    return result ? defer(job, result) : cumo_job_bind(job) && cumo_job_launch(job);
}

static bool
bind_node(cumo_call *call, const cumo_node *node)
{
    cumo_recorded_job *job = node->job;
    for (int i = 0; i < node->arity; i++) {
        const cumo_operand *operand = &node->operands[i];
        if (!set_field(job->description + job->operand_fields[i],
                       address_to_read(call, operand->storage, operand->layout, node->place)))
            return false;
    }
    return set_field(job->description + job->result_field, cumo_storage_reserve(call, node->storage, node->place)) &&
           bind_table(call, job->description, job->table, node->place);
}

static bool
run_node(cumo_call *call, const cumo_node *node)
{
    const cumo_recorded_job *job = node->job;
    if (node->place != CUMO_TRACED) return cumo_run_primitive(call, job->primitive, node->place, job->description);
    cumo_job_field fields[CUMO_FUNCTION_ARGUMENTS + 1];
    for (int i = 0; i < node->arity; i++) fields[i] = (cumo_job_field){.offset = job->operand_fields[i]};
    fields[node->arity] = (cumo_job_field){job->result_field, true, true, node->storage->dtype, node->storage->count};
    return cumo_tape_add_job(call, &(cumo_traced_job){job->primitive, false, job->description, job->description_bytes,
                                                      fields, node->arity + 1});
}

/* The back end sees the settings and the line of the call that recorded the job. */
bool
cumo_job_execute(cumo_call *call, cumo_node *node)
{
    cumo_storage *storage = node->storage;
    bool own_tf32 = call->allows_tf32;
    cumo_origin own_origin = call->origin;
    cumo_origin recorded =
        cumo_is_profiling() || call->tape ? cumo_profiled_origin(node->origin, node->last_profile) : 0;
    call->allows_tf32 = node->job->allows_tf32;
    call->origin = recorded ? recorded : own_origin;
    bool ran = bind_node(call, node) && run_node(call, node);
    if (ran) {
        cumo_storage_wrote(storage, node->place);
        cumo_node_retire(storage);
    } else {
        cumo_storage_unreserve(storage);
    }
    call->allows_tf32 = own_tf32;
    call->origin = own_origin;
    return ran;
}

void *
cumo_job_target_start(cumo_call *call, const cumo_array *array, int place)
{
    void *address = array && prepare_target(call, array) ? address_to_update(call, array, place) : NULL;
    call->is_committed |= address != NULL;
    return address;
}

void
cumo_job_target_finish(const cumo_array *array, int place)
{
    cumo_storage *storage = array->buffer->storage;
    if (storage->pin) {
        cumo_pin_finish_writing(storage, array->layout, place);
    } else {
        cumo_storage_wrote(storage, place);
    }
}
