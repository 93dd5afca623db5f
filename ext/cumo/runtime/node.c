#include "runtime/node.h"

#include "backend/backend.h"
#include "backend/profile.h"
#include "runtime/flush.h"

static cumo_node *newest[2]; /* Without consumers, and with. */
static uint64_t last_walk;

uint64_t
cumo_node_start_walk(void)
{
    return ++last_walk;
}

cumo_node *
cumo_newest_node(bool consumed)
{
    return newest[consumed];
}

static void
enlist(cumo_node *node)
{
    cumo_node **head = &newest[node->consumers > 0];
    node->newer = NULL;
    node->older = *head;
    if (*head) (*head)->newer = node;
    *head = node;
}

static void
delist(cumo_node *node)
{
    *(node->newer ? &node->newer->older : &newest[node->consumers > 0]) = node->older;
    if (node->older) node->older->newer = node->newer;
}

void
cumo_node_consume(cumo_node *node)
{
    delist(node);
    node->consumers++;
    enlist(node);
}

static void
start_reading(cumo_operand *operand, cumo_storage *storage, cumo_layout *layout)
{
    operand->layout = cumo_retain(layout);
    operand->storage = cumo_retain(storage);
    if (!storage) return;
    operand->previous_reader = NULL;
    operand->next_reader = storage->readers;
    if (storage->readers) storage->readers->previous_reader = operand;
    storage->readers = operand;
    storage->reader_count++;
    cumo_storage_recount(storage);
}

static void
stop_reading(cumo_operand *operand)
{
    cumo_storage *storage = operand->storage;
    cumo_release(operand->layout);
    if (!storage) return;
    *(operand->previous_reader ? &operand->previous_reader->next_reader : &storage->readers) = operand->next_reader;
    if (operand->next_reader) operand->next_reader->previous_reader = operand->previous_reader;
    storage->reader_count--;
    cumo_storage_recount(storage);
    cumo_release(storage);
}

void
cumo_operand_redirect(cumo_operand *operand, cumo_storage *storage, cumo_layout *layout)
{
    cumo_retain(layout);
    stop_reading(operand);
    start_reading(operand, storage, layout);
    cumo_release(layout);
}

static void
clear_node(void *object)
{
    cumo_node *node = object;
    delist(node);
    for (int i = 0; i < node->arity; i++) stop_reading(&node->operands[i]);
    cumo_release(node->shape);
}

void
cumo_node_retire(cumo_storage *storage)
{
    cumo_node *node = storage->node;
    storage->node = NULL;
    cumo_release(node);
}

bool
cumo_node_is_constant(const cumo_node *node)
{
    return node && node->operation.op == CUMO_OP_CAST && node->arity == 1 &&
           node->operands[0].source == CUMO_FROM_SCALAR;
}

cumo_scalar
cumo_node_constant(const cumo_node *node)
{
    cumo_scalar operand = {node->operands[0].dtype, node->operands[0].value};
    return cumo_scalar_cast(cumo_scalar_cast(operand, node->operation.dtype), node->operation.result);
}

static bool
is_sequence(const cumo_node *node)
{
    return node && node->operation.op == CUMO_OP_SEQUENCE && node->operands[0].source == CUMO_FROM_POSITIONS;
}

bool
cumo_node_is_generator(const cumo_node *node)
{
    return cumo_node_is_constant(node) || is_sequence(node);
}

bool
cumo_array_constant(const cumo_array *array, cumo_scalar *value)
{
    if (array->source == CUMO_FROM_SCALAR) {
        *value = (cumo_scalar){array->dtype, array->value};
        return true;
    }
    const cumo_node *node = array->buffer && array->buffer->storage ? array->buffer->storage->node : NULL;
    if (!cumo_node_is_constant(node)) return false;
    *value = cumo_node_constant(node);
    return true;
}

cumo_origin
cumo_node_origin(const cumo_node *node)
{
    return node->origin && !cumo_predates_open_profile(node->last_profile) ? node->origin : 0;
}

int
cumo_storage_home(const cumo_storage *storage)
{
    return storage->node ? storage->node->place : cumo_storage_device(storage);
}

bool
cumo_narrow_device(cumo_call *call, int *device, int home)
{
    if (home == CUMO_HOST) return true;
    if (*device != CUMO_HOST && *device != home) {
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "cannot combine arrays on device %d and device %d", *device, home);
    }
    *device = home;
    return true;
}

/* Narrows the choice of place by one operand. `device` is where an earlier operand is bound to. */
static bool
consider_operand(cumo_call *call, const cumo_array *operand, bool *fits_host, int *device)
{
    if (operand->source != CUMO_FROM_STORAGE) return true;
    const cumo_storage *storage = cumo_array_storage(call, operand);
    if (!storage) return false;
    bool is_small = cumo_is_small(operand->layout->size);
    if (!is_small) *fits_host = false;
    return (is_small && storage->host_current) || cumo_narrow_device(call, device, cumo_storage_home(storage));
}

bool
cumo_node_place(cumo_call *call, cumo_array *const *operands, int arity, int64_t count, int *place)
{
    bool fits_host = true;
    int device = CUMO_HOST;
    for (int i = 0; i < arity; i++) {
        if (!operands[i] || !consider_operand(call, operands[i], &fits_host, &device)) return false;
    }
    if (device == CUMO_HOST) return cumo_place_for(call, fits_host ? count : INT64_MAX, place);
    *place = call->device = device;
    return true;
}

/* A sequence seen through a view is a sequence of the view's positions, so it need not be stored. */
static cumo_storage *
view_sequence(cumo_call *call, const cumo_node *sequence, const cumo_layout *view, cumo_layout *shape, int place)
{
    cumo_array *operands[] = {
        cumo_array_of_positions(call, cumo_layout_stretch(call, view, shape)),
        cumo_array_of_scalar(call, (cumo_scalar){sequence->operands[1].dtype, sequence->operands[1].value}),
        cumo_array_of_scalar(call, (cumo_scalar){sequence->operands[2].dtype, sequence->operands[2].value}),
    };
    return operands[0] && operands[1] && operands[2]
               ? cumo_node_new(call, sequence->operation, operands, 3, shape, place)
               : NULL;
}

static bool
describe_operand(cumo_call *call, const cumo_array *array, cumo_layout *shape, int place, cumo_operand *operand)
{
    *operand =
        (cumo_operand){.source = array->source, .dtype = array->dtype, .value = array->value, .layout = array->layout};
    if (array->source != CUMO_FROM_STORAGE) return true;
    cumo_storage *storage = cumo_array_storage(call, array);
    if (!storage) return false;

    cumo_scalar constant;
    if (cumo_array_constant(array, &constant)) {
        cumo_node_consume(storage->node);
        *operand = (cumo_operand){
            .source = CUMO_FROM_SCALAR, .dtype = constant.dtype, .value = constant.as, .layout = cumo_layout_point()};
        return true;
    }
    if (is_sequence(storage->node) && !cumo_flush_is_aligned(storage->node, array->layout, shape)) {
        cumo_node_consume(storage->node);
        storage = view_sequence(call, storage->node, array->layout, shape, place);
        operand->layout = shape;
    }
    operand->storage = storage;
    return storage != NULL;
}

static cumo_storage *
make_node(cumo_call *call, cumo_operation operation, const cumo_function *function, cumo_array *const *operands,
          int arity, cumo_layout *shape, int place)
{
    cumo_operand described[CUMO_FUNCTION_ARGUMENTS];
    for (int i = 0; i < arity; i++) {
        if (!describe_operand(call, operands[i], shape, place, &described[i])) return NULL;
    }
    cumo_expression_size size = {.ops = function ? cumo_function_weight(function) : 1};
    if (!cumo_flush_admit(call, described, arity, shape, place, &size)) return NULL;
    call->may_collect = false; /* Running again would count the consumers twice, and so change kernels. */

    cumo_storage *storage = cumo_storage_new(call, operation.result, shape->size);
    size_t bytes = sizeof(cumo_node) + (size_t)arity * sizeof *described;
    cumo_node *node = storage ? cumo_new_with_tail(call, bytes, function ? sizeof *function : 0, clear_node) : NULL;
    if (!node) return NULL;
    if (function) node->function = memcpy(node->operands + arity, function, sizeof *function);
    node->operation = operation;
    node->storage = storage;
    node->shape = cumo_retain(shape);
    node->place = place;
    node->origin = call->origin;
    node->last_profile = cumo_last_profile;
    node->ops = size.ops;
    node->inputs = size.inputs;
    node->arity = arity;
    enlist(node);
    for (int i = 0; i < arity; i++) {
        node->operands[i] = described[i];
        node->operands[i].node = node;
        start_reading(&node->operands[i], described[i].storage, described[i].layout);
    }
    storage->node = cumo_take_last(call);
    return storage;
}

cumo_storage *
cumo_node_new(cumo_call *call, cumo_operation operation, cumo_array *const *operands, int arity, cumo_layout *shape,
              int place)
{
    return make_node(call, operation, NULL, operands, arity, shape, place);
}

cumo_storage *
cumo_node_of_function(cumo_call *call, const cumo_function *function, cumo_array *const *operands, cumo_layout *shape,
                      int place)
{
    cumo_dtype dtype = cumo_function_result(function, 0);
    cumo_operation operation = {CUMO_OP_CALL, dtype, dtype};
    return make_node(call, operation, function, operands, function->argument_count, shape, place);
}
