/* Binds arrays to a compiled block, and runs it. */
#include <inttypes.h>
#include <string.h>

#include "base/overlap.h"
#include "memory/pin.h"
#include "ops/apply.h"
#include "ops/compile/compiled.h"
#include "ops/integers.h"
#include "runtime/flush.h"
#include "runtime/job.h"

static bool
is_written(const cumo_compiled *compiled, const cumo_input *input)
{
    return compiled->replay.cells[input->slot].is_written;
}

static bool
is_used(const cumo_compiled *compiled, const cumo_input *input)
{
    return compiled->replay.cells[input->slot].is_used;
}

static bool
same_layout(const cumo_layout *a, const cumo_layout *b)
{
    return cumo_layout_same_shape(a, b) && (a->size == 0 || cumo_layouts_coincide(a, b));
}

static bool
bind_argument(cumo_call *call, cumo_compiled *compiled, const cumo_endpoint *end, cumo_array *array, bool *fits)
{
    cumo_layout *layout = array->layout;
    *fits = array->dtype == end->dtype && cumo_layout_same_shape(layout, end->layout);
    if (!*fits || end->number < 0) return true;
    cumo_input *input = &compiled->inputs.items[end->number];
    cumo_array *window = cumo_compiled_window(call, compiled, array, &layout);
    if (!window) return false;
    *fits = same_layout(layout, end->layout) && window->layout->size == input->count &&
            (!input->bound || input->bound->buffer == window->buffer);
    input->bound = window;
    return true;
}

static bool
overlap(const cumo_array *a, const cumo_array *b)
{
    return a->buffer == b->buffer ? cumo_layouts_may_overlap(a->layout, b->layout) : cumo_arrays_alias(a, b);
}

/* The trace took its inputs for separate memory. Buffers that it reached by itself are, unless they are pinned. */
static bool
are_separate(const cumo_compiled *compiled)
{
    CUMO_EACH (input, compiled->inputs) {
        const cumo_storage *storage = input->bound->buffer->storage;
        if (input->captured && !(storage && storage->pin)) continue;
        CUMO_EACH (other, compiled->inputs) {
            bool matters = other != input && (is_written(compiled, input) || is_written(compiled, other));
            if (matters && overlap(input->bound, other->bound)) return false;
        }
    }
    return true;
}

/* A run works on a copy of a gathered argument, which no write may make differ from the argument. */
static bool
check_gathered(cumo_call *call, const cumo_compiled *compiled, const cumo_endpoint *end, const cumo_array *array)
{
    CUMO_EACH (input, compiled->inputs) {
        bool is_same = input == &compiled->inputs.items[end->number] || input->bound->buffer == array->buffer;
        if (is_same && is_written(compiled, input))
            return cumo_fail(call, CUMO_ERROR_TRACE,
                             "a compiled block cannot write to an argument that was taken by a list of indices: pass "
                             "the array and the indices apart");
    }
    return true;
}

static bool
find_place(cumo_call *call, const cumo_compiled *compiled, int *place)
{
    *place = CUMO_HOST;
    CUMO_EACH (input, compiled->inputs) {
        const cumo_storage *storage = input->bound->buffer->storage;
        if (!storage || !is_used(compiled, input) || (storage->host_current && cumo_is_small(input->count))) continue;
        if (!cumo_narrow_device(call, place, cumo_storage_home(storage))) return false;
    }
    return *place != CUMO_HOST || cumo_place_for(call, compiled->replay.most_elements, place);
}

bool
cumo_compiled_fits(cumo_call *call, cumo_compiled *compiled, cumo_array *const *arguments, bool *fits)
{
    if (!cumo_call_claim(call, &compiled->claim)) return false;
    CUMO_EACH (input, compiled->inputs) input->bound = input->captured;
    *fits = true;
    for (int i = 0; *fits && i < compiled->arguments.count; i++) {
        if (!bind_argument(call, compiled, &compiled->arguments.items[i], arguments[i], fits)) return false;
    }
    if (!*fits) return true;
    CUMO_EACH (input, compiled->inputs) {
        if (!cumo_call_claim(call, &input->bound->buffer->claim)) return false;
        *fits &= input->has_values == (input->bound->buffer->storage != NULL);
    }
    for (int i = 0; *fits && i < compiled->arguments.count; i++) {
        const cumo_endpoint *end = &compiled->arguments.items[i];
        bool is_gathered = end->number >= 0 && cumo_layout_has_index(arguments[i]->layout);
        if (is_gathered && !check_gathered(call, compiled, end, arguments[i])) return false;
    }
    *fits = *fits && are_separate(compiled);
    return true;
}

static cumo_array *
view_through(cumo_call *call, const cumo_array *run, const cumo_endpoint *end)
{
    cumo_layout *layout = end->layout;
    int64_t start = run->layout->offset;
    if (start != 0) layout = cumo_layout_new(call, layout->axes, layout->rank, layout->offset + start);
    return cumo_array_view(call, run, layout);
}

static bool
check_indices(cumo_call *call, const cumo_compiled *compiled, const cumo_index_use *use)
{
    cumo_range range;
    cumo_array *indices = view_through(call, compiled->inputs.items[use->indices.number].bound, &use->indices);
    if (!indices || !cumo_range_of_array(call, indices, indices->dtype, &range)) return false;
    if (!cumo_range_is_within(range, -use->extent, use->extent - 1) && !cumo_find_range(call, indices, &range))
        return false;
    bool is_low = range.low < -use->extent;
    return (!is_low && range.high < use->extent) ||
           cumo_fail(call, CUMO_ERROR_INDEX, "index %s%" PRIu64 " is out of range for size %" PRId64, is_low ? "-" : "",
                     (uint64_t)(is_low ? -range.low : range.high), use->extent);
}

/* Computing one input may run other due work, so all are computed before any address is taken. */
static bool
compute_inputs(cumo_call *call, const cumo_compiled *compiled)
{
    CUMO_EACH (input, compiled->inputs) {
        cumo_storage *storage = input->bound->buffer->storage;
        if (storage && storage->node && is_used(compiled, input) && !cumo_evaluate(call, input->bound)) return false;
    }
    CUMO_EACH (use, compiled->index_uses) {
        if (!check_indices(call, compiled, use)) return false;
    }
    return true;
}

static bool
bind_inputs(cumo_call *call, cumo_compiled *compiled, bool written, int place)
{
    CUMO_EACH (input, compiled->inputs) {
        if (!is_used(compiled, input) || is_written(compiled, input) != written) continue;
        char *address = written ? cumo_job_target_start(call, input->bound, place)
                                : (char *)cumo_address_at(call, input->bound, place);
        call->is_committed = false; /* Nothing is written yet. */
        compiled->replay.cells[input->slot].address = address;
        if (!address) return false;
    }
    return true;
}

static bool
make_results(cumo_call *call, cumo_compiled *compiled, int place, cumo_array **outputs, cumo_array **results)
{
    for (int i = 0; i < compiled->outputs.count; i++) {
        const cumo_output *output = &compiled->outputs.items[i];
        cumo_storage *storage = cumo_storage_new(call, output->dtype, output->count);
        outputs[i] =
            cumo_array_of_storage(call, storage, cumo_layout_dense(call, &(cumo_shape){1, {output->count}}, 0));
        char *address = outputs[i] ? cumo_storage_reserve(call, storage, place) : NULL;
        if (!address) return false;
        compiled->replay.cells[output->slot].address = address;
    }
    CUMO_EACH (end, compiled->results) {
        *results =
            end->number < 0
                ? cumo_array_new(call, end->dtype, cumo_layout_compact(call, end->layout))
                : view_through(call, end->is_input ? compiled->inputs.items[end->number].bound : outputs[end->number],
                               end);
        if (!*results++) return false;
    }
    return true;
}

static void
set_numbers(const cumo_compiled *compiled, const cumo_scalar *numbers)
{
    for (int i = 0; i < compiled->numbers.count; i++) {
        cumo_command *command = compiled->numbers.items[i].command;
        if (!command) continue;
        cumo_scalar *scalar = (cumo_scalar *)command->job.kernel.programs[0]->scalars;
        command->has_changed |= memcmp(&scalar->as, &numbers[i].as, cumo_dtype_size(scalar->dtype)) != 0;
        scalar->as = numbers[i].as;
    }
    CUMO_EACH (use, compiled->number_uses) {
        const cumo_value *value = &numbers[use->parameter->number - 1].as;
        use->command->has_changed |= memcmp(&use->parameter->value, value, use->parameter->size) != 0;
        use->parameter->value = *value;
    }
}

/* For Cumo.explain, the launches before a run are the sources of its own, and those are the sources of later ones. */
static void
take_writers(const cumo_compiled *compiled)
{
    CUMO_EACH (slot, compiled->replay.tape.slots) slot->writer = 0;
    CUMO_EACH (input, compiled->inputs) {
        const cumo_storage *storage = input->bound->buffer->storage;
        if (storage) compiled->replay.tape.slots.items[input->slot].writer = storage->writer;
    }
}

static void
give_writers(const cumo_compiled *compiled, cumo_array *const *outputs)
{
    const cumo_replay *replay = &compiled->replay;
    const cumo_slot *slots = replay->tape.slots.items;
    for (int i = 0; i < compiled->outputs.count; i++)
        outputs[i]->buffer->storage->writer = slots[compiled->outputs.items[i].slot].writer;
    CUMO_EACH (input, compiled->inputs) {
        for (const cumo_reference *own = replay->cells[input->slot].references; own; own = own->next) {
            cumo_storage *storage = input->bound->buffer->storage;
            if (own->writes && slots[own->slot].writer > storage->writer) storage->writer = slots[own->slot].writer;
        }
    }
}

bool
cumo_compiled_run(cumo_call *call, cumo_compiled *compiled, cumo_array *const *arguments, const cumo_scalar *numbers,
                  cumo_array **results, bool *fits)
{
    int place;
    if (!cumo_compiled_fits(call, compiled, arguments, fits) || (*fits && !find_place(call, compiled, &place)))
        return false;
    *fits = *fits && (!compiled->has_run || place == compiled->place);
    if (!*fits) return true;
    compiled->has_run = true;
    compiled->place = place;

    cumo_array **outputs = (cumo_array **)cumo_scratch(call, (size_t)compiled->outputs.count * sizeof(cumo_array *));
    if (!outputs || !compute_inputs(call, compiled) || !make_results(call, compiled, place, outputs, results) ||
        !bind_inputs(call, compiled, true, place) || !bind_inputs(call, compiled, false, place))
        return false;
    set_numbers(compiled, numbers);
    if (cumo_is_explaining()) take_writers(compiled);
    bool ran = cumo_replay_run(call, &compiled->replay, place);
    if (ran && cumo_is_explaining()) give_writers(compiled, outputs);
    CUMO_EACH (input, compiled->inputs) {
        if (is_written(compiled, input) && (ran || call->is_committed)) cumo_job_target_finish(input->bound, place);
    }
    for (int i = 0; ran && i < compiled->outputs.count; i++) {
        cumo_storage_wrote(outputs[i]->buffer->storage, place);
        outputs[i]->buffer->storage->known = compiled->outputs.items[i].known;
    }
    return ran;
}
