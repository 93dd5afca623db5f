#include "runtime/direct.h"

#include "backend/backend.h"
#include "backend/profile.h"
#include "base/overlap.h"
#include "base/thresholds.h"
#include "kernel/wordwise.h"
#include "runtime/explain.h"
#include "runtime/space.h"

/* A program in the making. Work of this size keeps the lock, so what it has claimed needs no loan. */
typedef struct {
    cumo_call *call;
    const cumo_layout *shape;
    bool is_run; /* Every access so far is to consecutive elements, one for each point. */
    const cumo_layout *layouts[CUMO_MAX_ARITY + CUMO_MAX_ACCUMULATORS]; /* One for each access. */
    cumo_program program;
} direct;

static void
start(direct *d, cumo_call *call, const cumo_layout *shape)
{
    d->call = call;
    d->shape = shape;
    d->is_run = true;
    cumo_program_start_run(&d->program, shape->size);
}

/* Without storage, it is for the positions. */
static int
add_access(direct *d, const cumo_storage *storage, const cumo_layout *layout)
{
    int number = d->program.access_count++;
    d->layouts[number] = layout;
    d->program.reach = cumo_max(d->program.reach, layout->offset + layout->size);
    d->is_run &= layout->dense && layout->size == d->shape->size;
    d->program.accesses[number] = (cumo_access){.dtype = storage ? storage->dtype : CUMO_INT64,
                                                .data = storage ? storage->host : NULL,
                                                .offset = layout->offset,
                                                .whole = storage && layout->dense && layout->size == storage->count};
    return number;
}

static bool
lay_out(direct *d, const cumo_layout *guide, cumo_axis_set reduced)
{
    cumo_program *program = &d->program;
    program->rank = 0;
    program->pattern_count = program->access_count;
    for (int i = 0; i < program->access_count; i++) program->accesses[i].pattern = i;
    return cumo_space_lay_out(d->call, &(cumo_space){d->shape, guide, reduced, CUMO_HOST, d->layouts}, program);
}

static bool
run(direct *d)
{
    cumo_program_pack_bits(&d->program);
    return cumo_backend_for_launch(CUMO_HOST)->run(d->call, CUMO_HOST, &d->program);
}

static cumo_value_id
emit_scalar(direct *d, cumo_scalar scalar, cumo_dtype dtype)
{
    return cumo_emit_scalar(&d->program, &d->program.map, cumo_scalar_cast(scalar, dtype));
}

static cumo_value_id
emit_load(direct *d, const cumo_storage *storage, const cumo_layout *layout)
{
    int access = add_access(d, storage, layout);
    return storage ? cumo_emit_load(&d->program.map, access, storage->dtype)
                   : cumo_emit_position(&d->program.map, access);
}

static cumo_storage *
storage_of(const cumo_array *array)
{
    return array->buffer ? array->buffer->storage : NULL;
}

/* The array is current on the host, or a constant, or positions. */
static bool
emit_array(direct *d, const cumo_array *array, cumo_dtype dtype, cumo_value_id *value)
{
    cumo_scalar constant;
    cumo_storage *storage = storage_of(array);
    if (storage && !cumo_array_claim(d->call, array)) return false;
    if (!cumo_array_constant(array, &constant)) {
        *value = cumo_emit_cast(&d->program.map, emit_load(d, storage, array->layout), dtype);
        return true;
    }
    if (storage) cumo_node_consume(storage->node);
    *value = emit_scalar(d, constant, dtype);
    return true;
}

static bool
emit_arrays(direct *d, cumo_operation operation, cumo_array *const *operands, cumo_value_id *values)
{
    for (int i = 0; i < cumo_op_arity(operation.op); i++) {
        if (!emit_array(d, operands[i], cumo_op_operand(operation.op, operation.dtype, i), &values[i])) return false;
    }
    return true;
}

/* Applies the op to the values, and stores the results in storage that has memory on the host. */
static bool
run_map(direct *d, cumo_operation operation, const cumo_value_id *values, const cumo_storage *storage,
        const cumo_layout *layout)
{
    cumo_code *code = &d->program.map;
    cumo_value_id value = cumo_emit_op(code, operation.op, operation.dtype, values);
    cumo_emit_store(code, add_access(d, storage, layout), cumo_emit_cast(code, value, operation.result));
    return (d->is_run || lay_out(d, layout, 0)) && run(d);
}

bool
cumo_is_direct(cumo_array *const *operands, int arity, const cumo_layout *shape)
{
    bool reads_array = false;
    cumo_scalar constant;
    if (shape->size > CUMO_DIRECT_ELEMENTS || !cumo_is_small(shape->size)) return false;
    for (int i = 0; i < arity; i++) {
        const cumo_array *operand = operands[i];
        if (!operand || operand->source == CUMO_FROM_POSITIONS) return false;
        const cumo_storage *storage = storage_of(operand);
        if (storage && storage->host_current) {
            if (!operand->layout->dense || operand->layout->size != shape->size) return false;
            reads_array = true;
        } else if (!cumo_array_constant(operand, &constant)) {
            return false;
        }
    }
    return reads_array;
}

CUMO_APART cumo_storage *
cumo_compute_directly(cumo_call *call, cumo_operation operation, cumo_array *const *operands, const cumo_layout *shape)
{
    direct d;
    cumo_value_id values[CUMO_MAX_ARITY] = {0};
    start(&d, call, shape);
    cumo_storage *result =
        emit_arrays(&d, operation, operands, values) ? cumo_storage_new(call, operation.result, shape->size) : NULL;
    if (!result || !cumo_storage_reserve(call, result, CUMO_HOST) || !run_map(&d, operation, values, result, shape))
        return NULL;
    if (cumo_is_explaining()) cumo_explain_direct(call, operation.op, operands, shape, result);
    result->host_current = true;
    return result;
}

static bool
is_few(int64_t count)
{
    return count < CUMO_TASK_ELEMENTS && cumo_is_small(count);
}

/* Whether the elements can be reached with no copy and no wait. */
static bool
is_at_hand(const cumo_storage *storage, const cumo_layout *layout)
{
    for (int i = 0; !layout->dense && i < layout->rank; i++) {
        if (layout->axes[i].index && !layout->axes[i].index->table->host_current) return false;
    }
    return !storage || (storage->host_current && !storage->pin);
}

bool
cumo_is_direct_node(const cumo_node *node)
{
    cumo_op op = node->operation.op;
    bool is_one_op = op <= CUMO_OP_CAST && !node->job && node->arity == cumo_op_arity(op);
    if (!is_one_op || node->place != CUMO_HOST || !is_few(node->shape->size) || cumo_is_profiling()) return false;
    for (int i = 0; i < node->arity; i++) {
        if (!is_at_hand(node->operands[i].storage, node->operands[i].layout)) return false;
    }
    return true;
}

CUMO_APART bool
cumo_run_node_directly(cumo_call *call, cumo_node *node)
{
    direct d;
    cumo_value_id values[CUMO_MAX_ARITY] = {0};
    start(&d, call, node->shape);
    for (int i = 0; i < node->arity; i++) {
        const cumo_operand *operand = &node->operands[i];
        if (operand->storage && !cumo_call_claim(call, &operand->storage->claim)) return false;
        values[i] = operand->source == CUMO_FROM_SCALAR ? emit_scalar(&d, (cumo_scalar){operand->dtype, operand->value},
                                                                      cumo_node_operand_dtype(node, i))
                                                        : emit_load(&d, operand->storage, operand->layout);
    }
    cumo_storage *storage = node->storage;
    if (!cumo_storage_reserve(call, storage, CUMO_HOST) ||
        !run_map(&d, node->operation, values, storage, node->shape)) {
        cumo_storage_unreserve(storage);
        return false;
    }
    cumo_storage_wrote(storage, CUMO_HOST);
    cumo_node_retire(storage);
    return true;
}

/* A `fill` or `seq` of a whole array is better left pending. */
bool
cumo_is_direct_write(const cumo_array *target, cumo_array *const *operands, int arity)
{
    const cumo_storage *storage = storage_of(target);
    const cumo_layout *region = target->layout;
    if (!storage || !is_few(storage->count) || !is_few(region->size) || storage->readers ||
        !is_at_hand(storage, region) || cumo_is_profiling())
        return false;
    bool may_stay_pending = region->dense && region->size == storage->count;
    for (int i = 0; i < arity; i++) {
        const cumo_array *operand = operands[i];
        if (!operand) return false;
        const cumo_storage *read = storage_of(operand);
        if ((operand->buffer && !read) || !is_at_hand(read, operand->layout)) return false;
        if (read == storage && !(cumo_layouts_coincide(operand->layout, region) && cumo_layout_is_distinct(region)))
            return false;
        may_stay_pending &= !read;
    }
    return !may_stay_pending;
}

CUMO_APART bool
cumo_write_directly(cumo_call *call, const cumo_array *target, cumo_operation operation, cumo_array *const *operands)
{
    direct d;
    cumo_value_id values[CUMO_MAX_ARITY] = {0};
    start(&d, call, target->layout);
    d.program.in_order = !cumo_layout_is_distinct(target->layout);
    cumo_storage *storage = cumo_array_claim(call, target);
    if (!storage || !emit_arrays(&d, operation, operands, values) ||
        !run_map(&d, operation, values, storage, target->layout))
        return false;
    call->is_committed = true;
    cumo_storage_wrote(storage, CUMO_HOST);
    return true;
}

bool
cumo_is_direct_reduction(cumo_array *const *operands, int arity, const cumo_layout *shape)
{
    if (!is_few(shape->size) || cumo_is_profiling()) return false;
    for (int i = 0; i < arity; i++) {
        if (operands[i]->source == CUMO_FROM_SCALAR || !is_at_hand(storage_of(operands[i]), operands[i]->layout))
            return false;
    }
    return true;
}

CUMO_APART bool
cumo_reduce_directly(cumo_call *call, const cumo_reducing *reducing, cumo_array *const *operands,
                     const cumo_layout *shape, cumo_goal *goal)
{
    direct d;
    const cumo_recipe *recipe = &reducing->recipe;
    cumo_value_id values[2] = {0};
    start(&d, call, shape);
    for (int i = 0; i < cumo_reduction_operands(recipe->reduction); i++) {
        if (!emit_array(&d, operands[i], recipe->dtypes[i], &values[i])) return false;
    }
    d.program.order.element_size = (int)cumo_dtype_size(recipe->dtypes[0]);
    cumo_reduction_build(recipe, &d.program, values);

    cumo_code *finish = &d.program.finish;
    goal->result_count = finish->yield_count;
    for (int i = 0; i < goal->result_count; i++) {
        cumo_storage *result = cumo_storage_new(call, cumo_code_dtype(finish, finish->yields[i]), reducing->kept->size);
        if (!result || !cumo_storage_reserve(call, result, CUMO_HOST)) return false;
        cumo_emit_store(finish, add_access(&d, result, reducing->kept), finish->yields[i]);
        goal->results[i] = result;
    }
    if (!lay_out(&d, reducing->guide, reducing->axes) || !run(&d)) return false;
    for (int i = 0; i < goal->result_count; i++) goal->results[i]->host_current = true;
    return true;
}
