#include "ops/function.h"

#include "ops/apply.h"
#include "runtime/flush.h"

static cumo_layout *
common_shape(cumo_call *call, const cumo_application *application)
{
    cumo_layout *shape = cumo_common_shape(call, application->operands, application->operand_count);
    return application->shape ? cumo_layout_broadcast(call, shape, application->shape) : shape;
}

static cumo_array *
index_along(cumo_call *call, cumo_layout *shape, int64_t number)
{
    if (number == CUMO_FLAT_INDEX) return cumo_array_of_positions(call, shape);
    int chosen;
    if (!cumo_axis_resolve(call, number, shape->rank, &chosen)) return NULL;
    cumo_axis axes[CUMO_MAX_RANK];
    for (int i = 0; i < shape->rank; i++) axes[i] = (cumo_axis){.extent = shape->axes[i].extent, .stride = i == chosen};
    return cumo_array_of_positions(call, cumo_layout_new(call, axes, shape->rank, 0));
}

static cumo_storage *
defer(cumo_call *call, const cumo_application *application, cumo_layout *shape, const cumo_reducing *reducing)
{
    const cumo_function *function = application->function;
    cumo_array *operands[CUMO_FUNCTION_ARGUMENTS];
    for (int i = 0; i < function->argument_count; i++) {
        int index = i - application->operand_count;
        operands[i] = index < 0 ? application->operands[i] : index_along(call, shape, application->index_axes[index]);
    }
    int place;
    if (!cumo_node_place(call, operands, function->argument_count, shape->size, &place)) return NULL;
    cumo_node_form form = cumo_form_of_function(function, shape, place);
    form.reducing = reducing;
    return cumo_record(call, &form, operands, function->argument_count);
}

static bool
wrap_results(cumo_call *call, cumo_storage *const *storages, int count, cumo_layout *shape, cumo_array **results)
{
    for (int i = 0; i < count; i++) {
        results[i] = cumo_array_of_storage(call, storages[i], shape);
        if (!results[i]) return false;
    }
    return true;
}

static bool
make_empty_results(cumo_call *call, const cumo_function *function, cumo_layout *shape, cumo_array **results)
{
    for (int i = 0; i < function->result_count; i++) {
        results[i] = cumo_array_new(call, cumo_function_result(function, i), shape);
        if (!results[i]) return false;
    }
    return true;
}

bool
cumo_apply_function(cumo_call *call, const cumo_application *application, cumo_array **results)
{
    const cumo_function *function = application->function;
    cumo_layout *shape = common_shape(call, application);
    if (!shape) return false;
    if (shape->size == 0 && application->source)
        return cumo_fail(call, CUMO_ERROR_SHAPE, "empty arrays need no kernel");
    if (shape->size == 0) return make_empty_results(call, function, shape, results);

    cumo_storage *pending = defer(call, application, shape, NULL);
    if (!pending) return false;
    if (function->result_count == 1 && !application->source) {
        return cumo_flush_if_due(call, pending) && wrap_results(call, &pending, 1, shape, results);
    }
    cumo_goal goal = {.node = pending->node, .source = application->source};
    return cumo_flush_into(call, &goal) && wrap_results(call, goal.results, goal.result_count, shape, results);
}

/* The reduction follows the memory order of the first operand that is not broadcast. */
static void
choose_guide(const cumo_application *application, cumo_layout *shape, cumo_reducing *reducing)
{
    reducing->guide = shape;
    reducing->recipe.dtypes[0] = CUMO_INT64;
    for (int i = application->operand_count - 1; i >= 0; i--) {
        const cumo_array *operand = application->operands[i];
        if (!cumo_layout_same_shape(operand->layout, shape)) continue;
        reducing->guide = operand->layout;
        reducing->recipe.dtypes[0] = operand->dtype;
    }
}

bool
cumo_fold_function(cumo_call *call, const cumo_application *application, const cumo_folding *folding,
                   cumo_reduce_options options, cumo_array **results)
{
    cumo_layout *shape = common_shape(call, application);
    if (!shape || !cumo_require_elements(call, shape)) return false;
    cumo_reducing reducing = {.folding = folding,
                              .axes = options.axes,
                              .kept = cumo_without_axes(call, shape, options.axes, true),
                              .accumulators = folding->identity->result_count};
    cumo_layout *result_shape = cumo_without_axes(call, shape, options.axes, options.keepdims);
    if (!reducing.kept || !result_shape) return false;
    reducing.recipe.count = shape->size / reducing.kept->size;
    choose_guide(application, shape, &reducing);
    const cumo_storage *pending = defer(call, application, shape, &reducing);
    if (!pending) return false;
    cumo_goal goal = {.node = pending->node, .source = application->source};
    return cumo_flush_into(call, &goal) && wrap_results(call, goal.results, goal.result_count, result_shape, results);
}
