#include "graph/node.h"

#include <string.h>

static struct {
    cumo_node *newest;
    int64_t count;
} lists[CUMO_NODE_LIST_COUNT];

static uint64_t last_serial, last_walk;

uint64_t
cumo_node_start_walk(void)
{
    return ++last_walk;
}

cumo_node *
cumo_newest_node(cumo_node_list list)
{
    return lists[list].newest;
}

int64_t
cumo_node_count(cumo_node_list list)
{
    return lists[list].count;
}

static void
enlist(cumo_node *node, bool is_due)
{
    node->list = is_due ? CUMO_NODES_DUE : node->consumers > 0 ? CUMO_NODES_CONSUMED : CUMO_NODES_UNCONSUMED;
    cumo_node **head = &lists[node->list].newest;
    node->newer = NULL;
    node->older = *head;
    if (*head) (*head)->newer = node;
    *head = node;
    lists[node->list].count++;
}

static void
delist(cumo_node *node)
{
    *(node->newer ? &node->newer->older : &lists[node->list].newest) = node->older;
    if (node->older) node->older->newer = node->newer;
    lists[node->list].count--;
}

void
cumo_node_set_due(cumo_node *node, bool is_due)
{
    delist(node);
    enlist(node, is_due);
}

void
cumo_node_consume(cumo_node *node)
{
    if (node->consumers++ == 0 && node->list != CUMO_NODES_DUE) cumo_node_set_due(node, false);
}

static void
unconsume(cumo_node *node)
{
    if (node->consumers > 0 && --node->consumers == 0 && node->list != CUMO_NODES_DUE) cumo_node_set_due(node, false);
}

void
cumo_node_withdraw(const cumo_node *node)
{
    for (int i = 0; i < node->arity; i++) {
        cumo_node *source = cumo_operand_node(&node->operands[i]);
        if (source && !cumo_operand_repeats(node->operands, i)) unconsume(source);
    }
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
    if (cumo_operand_is_base(operand)) storage->is_base = true;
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
    if (storage->is_base && cumo_operand_is_base(operand)) storage->is_base = false;
    cumo_storage_recount(storage);
    cumo_release(storage);
}

/* The operand's pending node, unless another operand of the same node reads that too. */
static cumo_node *
consumed_through(const cumo_operand *operand)
{
    const cumo_node *node = operand->node;
    cumo_node *source = cumo_operand_node(operand);
    for (int i = 0; source && i < node->arity; i++) {
        if (&node->operands[i] != operand && node->operands[i].storage == operand->storage) return NULL;
    }
    return source;
}

void
cumo_operand_redirect(cumo_operand *operand, cumo_storage *storage, cumo_layout *layout)
{
    cumo_node *source = consumed_through(operand);
    if (source) unconsume(source);
    cumo_retain(layout);
    cumo_retain(storage);
    stop_reading(operand);
    start_reading(operand, storage, layout);
    cumo_release(storage);
    cumo_release(layout);
    source = consumed_through(operand);
    if (source) cumo_node_consume(source);
}

void
cumo_move_readers(cumo_storage *from, cumo_storage *to)
{
    cumo_retain(from);
    while (from->readers) cumo_operand_redirect(from->readers, to, from->readers->layout);
    cumo_release(from);
}

cumo_node *
cumo_storage_successor(const cumo_storage *storage)
{
    for (const cumo_operand *reader = storage->readers; reader; reader = reader->next_reader) {
        if (cumo_operand_is_base(reader)) return reader->node;
    }
    return NULL;
}

static void
clear_node(void *object)
{
    cumo_node *node = object;
    delist(node);
    for (int i = 0; i < node->arity; i++) stop_reading(&node->operands[i]);
    cumo_release(node->shape);
    cumo_release(node->region);
    if (!node->reducing) return;
    cumo_release(node->reducing->guide);
    cumo_release(node->reducing->kept);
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

CUMO_APART cumo_scalar
cumo_node_constant(const cumo_node *node)
{
    cumo_scalar operand = {node->operands[0].dtype, node->operands[0].value};
    return cumo_scalar_cast(cumo_scalar_cast(operand, node->operation.dtype), node->operation.result);
}

static bool
is_sequence(const cumo_node *node)
{
    return node && !node->region && node->operation.op == CUMO_OP_SEQUENCE &&
           node->operands[0].source == CUMO_FROM_POSITIONS;
}

bool
cumo_node_is_generator(const cumo_node *node)
{
    return cumo_node_is_constant(node) || is_sequence(node);
}

bool
cumo_node_reads_pinned(const cumo_node *node)
{
    for (int i = 0; i < node->arity; i++) {
        if (node->operands[i].storage && node->operands[i].storage->pin) return true;
    }
    return false;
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

int
cumo_storage_home(const cumo_storage *storage)
{
    return storage->node ? storage->node->place : cumo_storage_device(storage);
}

cumo_dtype
cumo_node_operand_dtype(const cumo_node *node, int operand)
{
    if (node->function) return cumo_function_argument(node->function, operand);
    if (node->reducing) return node->reducing->recipe.dtypes[operand];
    return cumo_op_operand(node->operation.op, node->operation.dtype, operand);
}

/* Their sum counts shared nodes more than once, and the span of their serial numbers counts unrelated ones. */
int
cumo_window_bound(const cumo_operand *operands, int arity, uint64_t *first)
{
    uint64_t sum = 0;
    *first = last_serial;
    for (int i = 0; i < arity; i++) {
        const cumo_node *source = cumo_operand_node(&operands[i]);
        if (!source || cumo_operand_repeats(operands, i)) continue;
        sum += (uint64_t)source->window;
        if (source->first < *first) *first = source->first;
    }
    return (int)(sum < last_serial - *first ? sum : last_serial - *first);
}

void
cumo_node_mark(cumo_node *node)
{
    if (!node || node->walk == last_walk) return;
    node->walk = last_walk;
    for (int i = 0; i < node->arity; i++) cumo_node_mark(cumo_operand_node(&node->operands[i]));
}

static double
total_from(cumo_node *node, double (*measure)(const cumo_node *node))
{
    if (node->walk == last_walk) return 0;
    node->walk = last_walk;
    double total = measure(node);
    node->first = node->serial - (uint64_t)node->weight;
    for (int i = 0; i < node->arity; i++) {
        cumo_node *source = cumo_operand_node(&node->operands[i]);
        if (!source) continue;
        total += total_from(source, measure);
        if (source->first < node->first) node->first = source->first;
    }
    return total;
}

double
cumo_node_total(cumo_node *node, double (*measure)(const cumo_node *node))
{
    cumo_node_start_walk();
    return total_from(node, measure);
}

cumo_storage *
cumo_node_make(cumo_call *call, const cumo_node_form *form, const cumo_operand *operands, int arity)
{
    const cumo_reducing *reducing = form->reducing;
    size_t reducing_bytes = reducing ? sizeof *reducing : 0;
    size_t function_bytes = form->function ? sizeof *form->function : 0;
    size_t operand_bytes = (size_t)arity * sizeof *operands;
    int64_t count = form->region ? form->count : reducing ? reducing->kept->size : form->shape->size;
    cumo_storage *storage = cumo_storage_new(call, form->operation.result, count);
    size_t tail_bytes = operand_bytes + reducing_bytes + function_bytes + form->job_bytes;
    cumo_node *node = storage ? cumo_new_with_tail(call, sizeof *node, tail_bytes, clear_node) : NULL;
    if (!node) return NULL;

    char *tail = (char *)node->operands + operand_bytes;
    if (form->job_bytes > 0) node->job = (cumo_recorded_job *)tail;
    if (form->function) node->function = memcpy(tail + reducing_bytes, form->function, function_bytes);
    if (reducing) {
        node->reducing = memcpy(tail, reducing, reducing_bytes);
        cumo_retain(reducing->guide);
        cumo_retain(reducing->kept);
    }
    node->operation = form->operation;
    node->storage = storage;
    node->shape = cumo_retain(form->shape);
    node->region = cumo_retain(form->region);
    node->place = form->place;
    node->weight = node->function ? cumo_function_weight(node->function) : 1;
    node->window = node->weight + cumo_window_bound(operands, arity, &node->first);
    node->serial = last_serial += (uint64_t)node->weight;
    node->caller = call->caller;
    node->origin = call->origin;
    node->arity = arity;
    enlist(node, false);
    for (int i = 0; i < arity; i++) {
        node->operands[i] = operands[i];
        node->operands[i].node = node;
        start_reading(&node->operands[i], operands[i].storage, operands[i].layout);
        cumo_node *source = cumo_operand_node(&operands[i]);
        if (source && !cumo_operand_repeats(operands, i)) cumo_node_consume(source);
    }
    storage->node = cumo_take_last(call);
    return storage;
}
