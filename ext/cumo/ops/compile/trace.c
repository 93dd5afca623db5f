/* Placeholders for what a traced block reads and writes, and the end of the trace. */
#include <search.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/overlap.h"
#include "ops/apply.h"
#include "ops/compile/compiled.h"
#include "ops/job.h"
#include "ops/view.h"
#include "runtime/flush.h"

#define WINDOW_BITS 128 /* Kernels and libraries choose their loads by the alignment of 16 bytes. */

/* An outside array, buffer or index table that the block has reached, which the entry keeps alive. */
typedef struct {
    void *outside;
    cumo_array *placeholder;
    int input;
    uintptr_t user; /* Of an array: who asked for it last. */
} capture;

static void
free_capture(void *entry)
{
    cumo_release(((capture *)entry)->outside);
    cumo_release(((capture *)entry)->placeholder);
    free(entry);
}

static void
drop_placeholders(cumo_compiled *compiled)
{
    tdestroy(compiled->captures, free_capture);
    compiled->captures = NULL;
    CUMO_EACH (input, compiled->inputs) {
        cumo_release(input->placeholder);
        input->placeholder = NULL;
    }
}

static void
clear_compiled(void *object)
{
    cumo_compiled *compiled = object;
    drop_placeholders(compiled);
    cumo_replay_clear(&compiled->replay);
    CUMO_EACH (input, compiled->inputs) cumo_release(input->captured);
    CUMO_EACH (end, compiled->arguments) cumo_release(end->layout);
    CUMO_EACH (end, compiled->results) cumo_release(end->layout);
    CUMO_EACH (use, compiled->index_uses) cumo_release(use->indices.layout);
    free(compiled->inputs.items);
    free(compiled->arguments.items);
    free(compiled->results.items);
    free(compiled->outputs.items);
    free(compiled->index_uses.items);
    free(compiled->numbers.items);
    free(compiled->number_uses.items);
}

cumo_compiled *
cumo_compiled_new(cumo_call *call, bool takes_whole_buffers)
{
    static uint32_t last_trace;
    cumo_compiled *compiled = cumo_backend_open(call) ? cumo_new(call, sizeof *compiled, clear_compiled) : NULL;
    if (!compiled) return NULL;
    compiled->trace = last_trace = last_trace % UINT32_MAX + 1;
    compiled->takes_whole_buffers = takes_whole_buffers;
    return compiled;
}

/* The trace counts as a caller of its own, so its due nodes go with no other plan. */
void
cumo_compiled_enter(cumo_call *call, cumo_compiled *compiled)
{
    call->tape = &compiled->replay.tape;
    call->trace = compiled->trace;
    call->caller = (uintptr_t)compiled->trace << 1 | 1;
}

static int
compare_captures(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const capture *)left)->outside;
    uintptr_t b = (uintptr_t)((const capture *)right)->outside;
    return (a > b) - (a < b);
}

static capture *
find_capture(const cumo_call *call, void *outside)
{
    capture *const *found =
        (capture *const *)tfind(&(capture){.outside = outside}, &cumo_tracing(call)->captures, compare_captures);
    return found ? *found : NULL;
}

static const capture *
add_capture(cumo_call *call, capture new_one)
{
    capture *entry = new_one.placeholder ? malloc(sizeof *entry) : NULL;
    if (entry) *entry = new_one;
    if (!entry || !tsearch(entry, &cumo_tracing(call)->captures, compare_captures)) {
        free(entry);
        return cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a compiled block");
    }
    cumo_retain(entry->outside);
    cumo_retain(entry->placeholder);
    return entry;
}

static cumo_array *
all_of(cumo_call *call, const cumo_array *array)
{
    return array ? cumo_array_view(call, array, cumo_layout_dense(call, &(cumo_shape){1, {array->buffer->count}}, 0))
                 : NULL;
}

/* Gives the placeholder for a dense run of an outside buffer. */
static cumo_array *
add_input(cumo_call *call, const cumo_array *run)
{
    cumo_job_output out;
    if (!run || !cumo_job_output_start(call, run->dtype, run->layout, CUMO_TRACED, &out)) return NULL;
    cumo_array *placeholder = cumo_job_output_finish(&out, CUMO_TRACED);
    cumo_input *input = cumo_list_add(call, &cumo_tracing(call)->inputs);
    if (!input) return NULL;
    *input = (cumo_input){.dtype = run->dtype,
                          .count = run->layout->size,
                          .slot = cumo_tape_slot_at(out.address),
                          .has_values = run->buffer->storage != NULL,
                          .placeholder = cumo_retain(placeholder->buffer)};
    call->tape->slots.items[input->slot].role = CUMO_SLOT_INPUT;
    placeholder->buffer->is_placeholder = true;
    if (!input->has_values) cumo_buffer_attach(placeholder->buffer, NULL);
    return placeholder;
}

/* `whole` is all of the buffer for which `outside` stands. */
static const capture *
capture_input(cumo_call *call, void *outside, cumo_array *whole, bool is_reached)
{
    cumo_compiled *compiled = cumo_tracing(call);
    const capture *known = find_capture(call, outside);
    if (!known) {
        cumo_array *placeholder = add_input(call, whole);
        known = add_capture(call, (capture){outside, placeholder, .input = compiled->inputs.count - 1});
        if (placeholder && !known) cumo_release(compiled->inputs.items[--compiled->inputs.count].placeholder);
    }
    cumo_input *input = known && whole ? &compiled->inputs.items[known->input] : NULL;
    if (input && is_reached && !input->captured) input->captured = cumo_retain(whole);
    return input ? known : NULL;
}

static cumo_layout *
capture_tables(cumo_call *call, cumo_layout *layout)
{
    if (!cumo_layout_has_index(layout)) return layout;
    cumo_axis axes[CUMO_MAX_RANK];
    for (int i = 0; i < layout->rank; i++) {
        const cumo_index *index = (axes[i] = layout->axes[i]).index;
        if (!index) continue;
        const capture *table =
            capture_input(call, index->table, all_of(call, cumo_index_entries(call, &axes[i])), true);
        axes[i].index =
            table ? cumo_index_new(call, table->placeholder->buffer->storage, index->bound, index->distinct) : NULL;
        if (!axes[i].index) return NULL;
        axes[i].index->start = index->start;
        axes[i].index->step = index->step;
    }
    return cumo_layout_new(call, axes, layout->rank, layout->offset);
}

static cumo_array *
empty_like(cumo_call *call, const cumo_array *array)
{
    return cumo_array_new(call, array->dtype, cumo_layout_compact(call, array->layout));
}

cumo_array *
cumo_trace_capture(cumo_call *call, cumo_array *array, uintptr_t user, bool *is_new)
{
    capture *known = find_capture(call, array);
    *is_new = !known || known->user != user;
    if (known) {
        if (!cumo_borrow(call, known->placeholder)) return NULL;
        known->user = user;
        return known->placeholder;
    }
    const capture *whole =
        array->layout->size > 0 ? capture_input(call, array->buffer, all_of(call, array), true) : NULL;
    cumo_array *view = whole ? cumo_array_view(call, whole->placeholder, capture_tables(call, array->layout))
                       : array->layout->size == 0 ? empty_like(call, array)
                                                  : NULL;
    return add_capture(call, (capture){array, view, -1, user}) ? view : NULL;
}

/* A word of bits is written whole, so their window ends where one does. */
cumo_array *
cumo_compiled_window(cumo_call *call, const cumo_compiled *compiled, cumo_array *array, cumo_layout **layout)
{
    if (cumo_layout_has_index(array->layout)) array = cumo_copy(call, array, array->dtype);
    if (!array) return NULL;
    cumo_layout *own = *layout = array->layout;
    int64_t count = array->buffer->count;
    if (own->dense && own->size == count) return array;
    if (compiled->takes_whole_buffers) return all_of(call, array);

    int64_t step = WINDOW_BITS / cumo_dtypes[array->dtype].stored_bits;
    cumo_span span = cumo_layout_span(own);
    int64_t first = span.low / step * step;
    int64_t end = array->dtype == CUMO_BIT ? cumo_min(count, (span.high / step + 1) * step) : span.high + 1;
    *layout = cumo_layout_new(call, own->axes, own->rank, own->offset - first);
    return *layout ? cumo_array_view(call, array, cumo_layout_dense(call, &(cumo_shape){1, {end - first}}, first))
                   : NULL;
}

static bool
describe(cumo_endpoint *end, const cumo_array *array, int number, bool is_input)
{
    if (end) *end = (cumo_endpoint){array->dtype, cumo_retain(array->layout), number, is_input};
    return end != NULL;
}

cumo_array *
cumo_trace_argument(cumo_call *call, cumo_array *array)
{
    cumo_compiled *compiled = cumo_tracing(call);
    cumo_array *placeholder = NULL;
    int number = -1;
    if (array->layout->size == 0) {
        placeholder = empty_like(call, array);
    } else {
        /* A run copies a gathered argument, and nothing may be recorded over the outside now. */
        bool is_gathered = cumo_layout_has_index(array->layout);
        cumo_layout *layout = is_gathered ? cumo_layout_compact(call, array->layout) : NULL;
        cumo_array *window =
            is_gathered ? cumo_array_view(call, array, layout) : cumo_compiled_window(call, compiled, array, &layout);
        bool is_shared = compiled->takes_whole_buffers && !is_gathered;
        const capture *shared = is_shared ? capture_input(call, array->buffer, window, false) : NULL;
        placeholder = cumo_array_view(call,
                                      shared      ? shared->placeholder
                                      : is_shared ? NULL
                                                  : add_input(call, window),
                                      layout);
        number = shared ? shared->input : compiled->inputs.count - 1;
    }
    return placeholder && describe(cumo_list_add(call, &compiled->arguments), placeholder, number, true) ? placeholder
                                                                                                         : NULL;
}

cumo_array *
cumo_trace_number(cumo_call *call, cumo_dtype dtype)
{
    cumo_job_output out;
    if (!cumo_job_output_start(call, dtype, cumo_layout_point(), CUMO_TRACED, &out)) return NULL;
    cumo_command *command = cumo_tape_add_number(call, out.address, dtype);
    cumo_number *number = command ? cumo_list_add(call, &cumo_tracing(call)->numbers) : NULL;
    if (!number) return NULL;
    *number = (cumo_number){dtype, .slot = cumo_tape_slot_at(out.address)};
    command->parameter = cumo_tracing(call)->numbers.count;
    return cumo_job_output_finish(&out, CUMO_TRACED);
}

/* The slot whose memory holds the array, or -1 if it is pending or elsewhere. */
static int
slot_of(const cumo_array *array)
{
    const cumo_storage *storage = array->buffer ? array->buffer->storage : NULL;
    return storage && storage->device_current && !storage->log ? cumo_tape_slot_at(storage->block->address) : -1;
}

bool
cumo_trace_parameter(cumo_call *call, const cumo_array *number, cumo_parameter *parameter)
{
    const cumo_compiled *compiled = cumo_tracing(call);
    int found = compiled->numbers.count;
    while (found > 0 && compiled->numbers.items[found - 1].slot != slot_of(number)) found--;
    *parameter = (cumo_parameter){.size = cumo_dtype_size(number->dtype), .number = found};
    return found > 0 || cumo_fail_traced_read(call);
}

static int
input_of(const cumo_compiled *compiled, const cumo_buffer *buffer)
{
    int number = buffer->is_placeholder ? compiled->inputs.count - 1 : -1;
    while (number >= 0 && compiled->inputs.items[number].placeholder != buffer) number--;
    return number;
}

bool
cumo_trace_checks_indices(cumo_call *call, const cumo_array *indices, int64_t extent, bool *checks)
{
    cumo_compiled *compiled = cumo_tracing(call);
    int number = indices->buffer ? input_of(compiled, indices->buffer) : -1;
    int slot = number >= 0 ? slot_of(indices) : -1;
    *checks = slot >= 0 && slot == compiled->inputs.items[number].slot && call->tape->slots.items[slot].writers == 0 &&
              cumo_dtype_is_integer(indices->dtype) && !cumo_layout_has_index(indices->layout);
    if (!*checks) return true;
    cumo_index_use *use = cumo_list_add(call, &compiled->index_uses);
    if (use) use->extent = extent;
    return use && describe(&use->indices, indices, number, true);
}

/* A result that is a view of an input stays one. Others that share a buffer will share it in each run. */
static bool
add_result(cumo_call *call, cumo_array *result, cumo_buffer **buffers)
{
    cumo_compiled *compiled = cumo_tracing(call);
    if (cumo_layout_has_index(result->layout)) result = cumo_copy(call, result, result->dtype);
    if (!result) return false;
    int input = input_of(compiled, result->buffer);
    int number = result->layout->size == 0 ? -1 : input;
    if (result->layout->size > 0 && input < 0) {
        if (!cumo_array_storage(call, result)) return false;
        for (number = 0; number < compiled->outputs.count && buffers[number] != result->buffer;) number++;
        if (number == compiled->outputs.count && !cumo_list_add(call, &compiled->outputs)) return false;
        buffers[number] = result->buffer;
    }
    return describe(cumo_list_add(call, &compiled->results), result, number, input >= 0);
}

/* One plan for all that the block leaves, so that those can share kernels. */
static bool
compute_all(cumo_call *call, cumo_buffer *const *buffers, int count)
{
    cumo_storage **pending = (cumo_storage **)cumo_scratch(call, (size_t)count * sizeof(cumo_storage *));
    int pending_count = 0;
    for (int i = 0; pending && i < count; i++) {
        if (buffers[i]->storage && buffers[i]->storage->node) pending[pending_count++] = buffers[i]->storage;
    }
    return pending && (pending_count == 0 || cumo_flush_all(call, pending, pending_count, CUMO_FLUSH_DEMANDED));
}

/* The slot that holds the buffer's last values, and serves nothing else. -1 on failure. */
static int
final_slot(cumo_call *call, const cumo_buffer *buffer, int own)
{
    cumo_storage *storage = buffer->storage;
    const void *address = cumo_storage_read(call, storage, CUMO_TRACED);
    int slot = address ? cumo_tape_slot_at(address) : -1;
    if (slot < 0 || slot == own || call->tape->slots.items[slot].role == CUMO_SLOT_TEMPORARY) return slot;
    address = cumo_tape_add_slot(call, cumo_storage_bytes(storage));
    size_t bytes = cumo_dtype_bytes(storage->dtype, storage->count);
    return address && cumo_tape_add_copy(call, cumo_tape_slot_at(address), slot, bytes) ? cumo_tape_slot_at(address)
                                                                                        : -1;
}

static bool
settle_outputs(cumo_call *call, cumo_buffer *const *buffers)
{
    CUMO_EACH (output, cumo_tracing(call)->outputs) {
        const cumo_storage *storage = (*buffers)->storage;
        *output = (cumo_output){storage->dtype, storage->count, final_slot(call, *buffers++, -1), storage->known};
        output->known.index = NULL;
        if (output->slot < 0) return false;
        call->tape->slots.items[output->slot].role = CUMO_SLOT_RESULT;
    }
    return true;
}

static bool
settle_inputs(cumo_call *call, cumo_write_back *writes, int *count)
{
    CUMO_EACH (input, cumo_tracing(call)->inputs) {
        if (!input->placeholder->storage && input->has_values) return cumo_fail_untraceable(call, "freeing an array");
        int slot = input->placeholder->storage ? final_slot(call, input->placeholder, input->slot) : input->slot;
        if (slot < 0) return false;
        if (slot != input->slot)
            writes[(*count)++] = (cumo_write_back){slot, input->slot, cumo_dtype_bytes(input->dtype, input->count)};
    }
    return true;
}

/* Finds where each run must put its numbers. */
static bool
find_numbers(cumo_call *call, cumo_compiled *compiled)
{
    CUMO_EACH (command, call->tape->commands) {
        if ((*command)->parameter > 0) compiled->numbers.items[(*command)->parameter - 1].command = *command;
        cumo_launch_job *launch = &(*command)->job.launch;
        for (int i = 0; (*command)->kind == CUMO_COMMAND_LAUNCH && i < launch->parameter_count; i++) {
            if (launch->parameters[i].number == 0) continue;
            cumo_number_use *use = cumo_list_add(call, &compiled->number_uses);
            if (!use) return false;
            *use = (cumo_number_use){*command, &launch->parameters[i]};
        }
    }
    return true;
}

bool
cumo_trace_finish(cumo_call *call, cumo_array *const *results, int count)
{
    cumo_compiled *compiled = cumo_tracing(call);
    size_t most = (size_t)count + (size_t)compiled->inputs.count;
    cumo_buffer **buffers = (cumo_buffer **)cumo_scratch(call, most * sizeof(cumo_buffer *));
    cumo_write_back *writes = cumo_scratch(call, most * sizeof *writes);
    if (!buffers || !writes) return false;

    /* What follows cannot start again. It waits for nothing, and runs only a little work on the host. */
    if (compiled->results.count > 0 || compiled->replay.cells)
        return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a compiled block");
    call->may_collect = call->may_collect_midway = false;
    call->keeps_lock = true;
    for (int i = 0; i < count; i++) {
        if (!add_result(call, results[i], buffers)) return false;
    }
    int buffer_count = compiled->outputs.count;
    int write_count = 0;
    CUMO_EACH (input, compiled->inputs) buffers[buffer_count++] = input->placeholder;
    if (!compute_all(call, buffers, buffer_count) || !settle_outputs(call, buffers) ||
        !settle_inputs(call, writes, &write_count) || !cumo_replay_plan(call, &compiled->replay, writes, write_count) ||
        !find_numbers(call, compiled))
        return false;
    drop_placeholders(compiled);
    return compiled->is_finished = true;
}

bool
cumo_leave_trace(cumo_call *call, cumo_array *array)
{
    cumo_buffer *buffer = array->buffer;
    if (buffer->is_placeholder) return cumo_fail_escaped(call);
    cumo_storage *storage = buffer->storage ? cumo_array_storage(call, array) : NULL;
    if (buffer->storage && !storage) return false;
    if (storage && cumo_storage_home(storage) == CUMO_TRACED) {
        if (!storage->host_current) return cumo_fail_escaped(call);
        cumo_storage_wrote(storage, CUMO_HOST);
    }
    buffer->trace = 0;
    return true;
}
