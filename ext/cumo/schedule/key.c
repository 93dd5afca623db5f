#include "schedule/key.h"

#include <string.h>

#include "base/arithmetic.h"

#define LAYOUT_WORDS(layout) (2 + 6 * (size_t)(layout)->rank)
#define MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

typedef struct {
    cumo_plan *plan;
    cumo_key *key;
    uint64_t *next;
    int *operand_inputs;
} writer;

static inline void
put(writer *w, uint64_t word)
{
    *w->next++ = word;
}

static void
put_bytes(writer *w, const void *bytes, size_t count)
{
    w->next[count / sizeof *w->next] = 0;
    memcpy(w->next, bytes, count);
    w->next += count / sizeof *w->next + 1;
}

static int *
place_of(const cumo_key *key, const cumo_storage *storage)
{
    size_t at = (uintptr_t)storage * MULTIPLIER >> 40 & key->mask;
    while (key->places[at] && key->inputs[key->places[at] - 1].storage != storage) at = (at + 1) & key->mask;
    return &key->places[at];
}

/* Where a view of bits lies decides whether its kernel works on whole words. */
static int
add_input(writer *w, cumo_storage *storage, int64_t offset)
{
    cumo_key *key = w->key;
    int *place = place_of(key, storage);
    if (*place) return *place - 1;
    key->inputs[key->input_count] = (cumo_key_input){storage, storage && storage->dtype == CUMO_BIT ? 0 : offset};
    return (*place = ++key->input_count) - 1;
}

int
cumo_key_input_of(const cumo_key *key, const cumo_storage *storage)
{
    return *place_of(key, storage) - 1;
}

static void
put_layout(writer *w, const cumo_layout *layout, int input)
{
    put(w, (uint64_t)layout->rank);
    put(w, (uint64_t)(layout->offset - (input == CUMO_NO_INPUT ? 0 : w->key->inputs[input].origin)));
    for (const cumo_axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        const cumo_index *index = axis->index;
        put(w, (uint64_t)axis->extent << 1 | (index != NULL));
        put(w, (uint64_t)axis->stride);
        if (!index) continue;
        int table = add_input(w, index->table, index->start);
        put(w, (uint64_t)table << 1 | index->distinct);
        put(w, (uint64_t)(index->start - w->key->inputs[table].origin));
        put(w, (uint64_t)index->step);
        put(w, (uint64_t)index->bound);
    }
}

/* Updates keep their base's memory, so the views of all of them move together. */
static int
input_behind(writer *w, const cumo_operand *operand)
{
    const cumo_item *item = cumo_item_of(w->plan, cumo_operand_node(operand));
    return item ? item->input : add_input(w, operand->storage, operand->layout->offset);
}

static void
put_operand(writer *w, const cumo_node *node, int which)
{
    const cumo_operand *operand = &node->operands[which];
    uint64_t head = (uint64_t)operand->source | (uint64_t)operand->dtype << 8;
    if (operand->source == CUMO_FROM_SCALAR) {
        bool is_logic = cumo_node_operand_dtype(node, which) == CUMO_BIT;
        put(w,
            head |
                (uint64_t)(is_logic && cumo_scalar_cast((cumo_scalar){operand->dtype, operand->value}, CUMO_BIT).as.bit)
                    << 16);
        return;
    }
    if (operand->source == CUMO_FROM_STORAGE && !operand->storage) {
        put(w, head);
        return;
    }
    const cumo_node *source = cumo_operand_node(operand);
    int input = w->operand_inputs[which] = input_behind(w, operand);
    bool is_plain = operand->layout == node->shape && (input == CUMO_NO_INPUT || w->key->inputs[input].origin == 0);
    bool is_held = cumo_operand_is_base(operand) && operand->storage->in_buffer;
    put(w, head | 1 << 16 | is_plain << 17 | is_held << 18 | (source != NULL) << 19 |
               (uint64_t)(source ? source->note : input) << 32);
    if (!is_plain) put_layout(w, operand->layout, input);
}

static void
put_function(writer *w, const cumo_function *function)
{
    put(w, (uint64_t)function->code.length | (uint64_t)function->constant_count << 16 |
               (uint64_t)function->result_count << 32);
    put_bytes(w, function->code.instructions, (size_t)function->code.length * sizeof(cumo_instruction));
    put_bytes(w, function->results, (size_t)function->result_count);
    for (const cumo_scalar *constant = function->constants; constant < function->constants + function->constant_count;
         constant++) {
        put(w, constant->dtype);
        put_bytes(w, &constant->as, cumo_dtype_size(constant->dtype));
    }
}

static void
put_reduction(writer *w, const cumo_reducing *reducing)
{
    const cumo_recipe *recipe = &reducing->recipe;
    put(w, (uint64_t)recipe->reduction | recipe->dtypes[0] << 8 | recipe->dtypes[1] << 16 | recipe->nan << 24 |
               recipe->gives_number << 25 | recipe->guards_range << 26 | reducing->is_joint << 27 |
               (uint64_t)reducing->accumulators << 28 | (uint64_t)reducing->axes << 32);
    put(w, (uint64_t)reducing->kept->rank << 32 | (uint64_t)reducing->guide->rank);
    for (const cumo_axis *axis = reducing->guide->axes; axis < reducing->guide->axes + reducing->guide->rank; axis++) {
        put(w, (uint64_t)axis->extent << 1 | (axis->index != NULL));
        put(w, (uint64_t)axis->stride);
    }
}

static void
put_item(writer *w, cumo_item *item)
{
    const cumo_node *node = item->node;
    bool keeps_shape = item > w->plan->items && item[-1].node->shape == node->shape;
    const cumo_goal *goal = w->plan->goal;
    bool is_goal = goal && goal->node == node;
    unsigned flags = item->is_root | (node->consumers > item->consumers) << 1 | keeps_shape << 2 |
                     (node->function != NULL) << 3 | (node->reducing != NULL) << 4 | (node->job != NULL) << 5 |
                     (node->region != NULL) << 6 | is_goal << 7 | (is_goal && goal->is_awaited) << 8;
    put(w, (uint64_t)node->operation.op | node->operation.dtype << 8 | node->operation.result << 16 |
               (uint64_t)node->arity << 24 | (uint64_t)(uint8_t)node->place << 32 | (uint64_t)flags << 40);
    if (!keeps_shape) put_layout(w, node->shape, CUMO_NO_INPUT);
    if (node->function) put_function(w, node->function);
    if (node->reducing) put_reduction(w, node->reducing);
    for (int i = 0; i < node->arity; i++) put_operand(w, node, i);
    item->inputs_of_operands = w->operand_inputs;
    w->operand_inputs += node->arity;

    item->input = CUMO_NO_INPUT;
    if (!node->region) return;
    if (cumo_update_base(node)->storage) item->input = input_behind(w, cumo_update_base(node));
    put(w, (uint64_t)node->storage->count);
    put_layout(w, node->region, item->input);
}

/* Upper bounds on a node's words, and on its inputs. */
static size_t
measure(const cumo_node *node, size_t *inputs)
{
    size_t words = 4 + 4 * LAYOUT_WORDS(node->shape);
    *inputs += 2 * (size_t)node->shape->rank;
    if (node->function) words += 4 + (size_t)node->function->code.length + 4 * (size_t)node->function->constant_count;
    for (int i = 0; i < node->arity; i++) {
        const cumo_layout *layout = node->operands[i].layout;
        words += 2 + 2 * LAYOUT_WORDS(layout);
        *inputs += 1 + (size_t)layout->rank;
    }
    return words;
}

static uint64_t
hash_of(const uint64_t *words, size_t length)
{
    uint64_t hashes[2] = {length, 0};
    for (size_t i = 0; i < length; i++)
        hashes[i & 1] = ((hashes[i & 1] << 23 | hashes[i & 1] >> 41) ^ words[i]) * MULTIPLIER;
    uint64_t hash = (hashes[0] ^ hashes[1] >> 29) * MULTIPLIER + hashes[1];
    return hash ^ hash >> 32;
}

bool
cumo_find_key(cumo_plan *plan, cumo_key *key)
{
    const cumo_goal *goal = plan->goal;
    key->words = NULL;
    if (goal && (goal->source || (goal->node->reducing && goal->node->reducing->folding))) return true;
    size_t words = 0;
    size_t inputs = 0;
    for (int i = 0; i < plan->item_count; i++) words += measure(plan->items[i].node, &inputs);

    writer w = {plan, key, .next = cumo_plan_allocate(plan, (words + inputs + 1) * sizeof *key->words)};
    key->mask = (size_t)cumo_power_of_two_from((int64_t)inputs + 1) - 1;
    key->inputs = cumo_plan_allocate(plan, inputs * sizeof *key->inputs);
    key->places = cumo_plan_allocate(plan, (key->mask + 1) * sizeof *key->places);
    w.operand_inputs = cumo_plan_allocate(plan, inputs * sizeof *w.operand_inputs);
    if (!w.next || !w.operand_inputs || !key->inputs || !key->places) return false;
    memset(key->places, 0, (key->mask + 1) * sizeof *key->places);
    key->input_count = 0;

    uint64_t *first = w.next;
    put(&w, (uint64_t)plan->item_count);
    for (int i = 0; i < plan->item_count; i++) put_item(&w, &plan->items[i]);
    for (const cumo_key_input *input = key->inputs; input < key->inputs + key->input_count; input++) {
        if (input->storage && input->storage->pin) return true;
        put(&w, input->storage ? (uint64_t)input->storage->count : 0);
    }
    key->length = (size_t)(w.next - first);
    key->hash = hash_of(first, key->length);
    key->words = first;
    return true;
}
