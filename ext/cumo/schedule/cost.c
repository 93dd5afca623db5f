#include "schedule/cost.h"

#include <math.h>

#define LOAD_WORK 4.0
#define DIVISION_WORK 8.0
#define FUNCTION_WORK 16.0  /* exp and its like. */
#define SCALAR_WORK 40.0    /* An op that takes one element at a time on the CPU. */
#define ITERATED_WORK 240.0 /* One that loops, or calls several functions. */
#define CHEAP_WORK 64.0
#define SHORT_AXIS 4
#define MOST_REPEATED_OPS 48 /* More would be slow to compile. */

typedef struct {
    double byte, launch;
} machine;

/* A GPU computes far more in the time that a byte takes, and its launches cost more. */
static const machine HOST = {1, 2e4};
static const machine DEVICE = {10, 2e7};

static double
op_work(cumo_op op, cumo_dtype dtype)
{
    double words = fmax(1, (double)cumo_dtype_size(dtype) / 4);
    bool is_complex = cumo_dtype_kind(dtype) == CUMO_KIND_COMPLEX;
    if (op >= CUMO_OP_SQRT && op <= CUMO_OP_LDEXP) return is_complex ? ITERATED_WORK : words * FUNCTION_WORK;
    switch (op) {
    case CUMO_OP_GAMMA:
    case CUMO_OP_POISSON:
    case CUMO_OP_BINOMIAL:
    case CUMO_OP_SEARCH: return ITERATED_WORK;
    case CUMO_OP_POW: return is_complex ? ITERATED_WORK : SCALAR_WORK;
    case CUMO_OP_POW_INT:
    case CUMO_OP_MOD:
    case CUMO_OP_QUOTIENT:
    case CUMO_OP_ARG: return SCALAR_WORK;
    case CUMO_OP_ABS: return is_complex ? SCALAR_WORK : words;
    case CUMO_OP_DIV:
    case CUMO_OP_RECIPROCAL: return is_complex ? SCALAR_WORK : words * DIVISION_WORK;
    case CUMO_OP_UNIFORM:
    case CUMO_OP_NORMAL:
    case CUMO_OP_BELOW: return words * SCALAR_WORK;
    case CUMO_OP_SCALAR:
    case CUMO_OP_ARGUMENT: return 0;
    default: return words;
    }
}

double
cumo_node_work(const cumo_node *node)
{
    if (!node->function) return op_work(node->operation.op, node->operation.dtype);
    const cumo_code *code = &node->function->code;
    double work = 0;
    for (int i = 0; i < code->length; i++) work += op_work(code->instructions[i].op, code->instructions[i].dtype);
    return work;
}

bool
cumo_node_is_light(const cumo_node *node)
{
    return node->place != CUMO_HOST && cumo_node_work(node) < DIVISION_WORK * node->weight;
}

static double
bytes_of(const cumo_storage *storage)
{
    return (double)cumo_dtype_bytes(storage->dtype, storage->count);
}

typedef struct {
    const cumo_storage *storages[64];
    int count;
} input_table;

/* Past 64 storages, some share a bit, which only blurs the estimates. */
static uint64_t
input_bit(cumo_plan *plan, input_table *table, const cumo_operand *operand)
{
    int known = table->count < 64 ? table->count : 64;
    int at = 0;
    while (at < known && table->storages[at] != operand->storage) at++;
    if (at == known) {
        at = table->count++ % 64;
        table->storages[at] = operand->storage;
        if (at == known) plan->input_bytes[at] = 0;
    }
    plan->input_bytes[at] =
        fmax(plan->input_bytes[at], (double)cumo_dtype_bytes(operand->dtype, operand->layout->size));
    return (uint64_t)1 << at;
}

static bool
is_map(const cumo_node *node)
{
    return !node->reducing && !node->job && !node->region;
}

void
cumo_estimate(cumo_plan *plan)
{
    if (plan->has_estimates) return;
    plan->has_estimates = true;
    input_table table;
    table.count = 0;
    for (cumo_item *item = plan->items; item < plan->items + plan->item_count; item++) {
        const cumo_node *node = item->node;
        item->work = cumo_node_work(node);
        item->ops = node->weight;
        for (int i = 0; i < cumo_node_inputs(node); i++) {
            const cumo_operand *operand = &node->operands[i];
            if (!operand->storage || cumo_operand_repeats(node->operands, i)) continue;
            const cumo_item *source = cumo_item_of(plan, operand->storage->node);

            /* What is dear will be stored rather than repeated, so it is an input like any other. */
            if (source && is_map(source->node) && source->ops <= MOST_REPEATED_OPS) {
                item->inputs |= source->inputs;
                item->work += source->work * fmin(1, (double)source->storage->count / (double)node->shape->size);
                item->ops += source->ops;
            } else {
                item->inputs |= input_bit(plan, &table, operand);
                item->work += LOAD_WORK;
            }
        }
    }
}

double
cumo_input_bytes(const cumo_plan *plan, uint64_t inputs)
{
    double bytes = 0;
    for (; inputs != 0; inputs &= inputs - 1) bytes += plan->input_bytes[__builtin_ctzll(inputs)];
    return bytes;
}

static bool
is_first_in_its_kernel(const cumo_item *item, const cumo_use *use)
{
    const cumo_use *first = item->uses;
    while (first->kernel != use->kernel) first = first->next;
    return first == use;
}

/* A device's thread takes all of a reduction's last axis if that is kept and short, so what the use repeats along it is
 * computed once. */
static double
points_of_use(const cumo_kernel *kernel, const cumo_use *use)
{
    const cumo_layout *shape = kernel->shape;
    int last = shape->rank - 1;
    bool is_shared = kernel->reduces && kernel->place != CUMO_HOST && last >= 0 && !(kernel->reduced >> last & 1) &&
                     shape->axes[last].extent <= SHORT_AXIS &&
                     cumo_layout_broadcast_axis(use->layout, shape->rank, last).stride == 0;
    return (double)shape->size / (is_shared ? (double)shape->axes[last].extent : 1);
}

bool
cumo_recomputing_pays(cumo_plan *plan, const cumo_item *item, bool is_hosted)
{
    double size = (double)item->storage->count;
    double points = 0;
    double passes = 0; /* Uses in one kernel share their trips to memory. */
    int uses = 0;
    for (const cumo_use *use = item->uses; use; use = use->next) {
        double own = points_of_use(plan->kernels[use->kernel], use);
        points += own;
        passes += is_first_in_its_kernel(item, use) ? fmin(1, own / size) : 0;
        uses++;
    }
    if (uses == 1 && points <= size) return true;

    cumo_estimate(plan);
    if ((uses - 1) * item->ops > MOST_REPEATED_OPS) return false;
    const machine *m = item->node->place == CUMO_HOST ? &HOST : &DEVICE;
    double read = cumo_input_bytes(plan, item->inputs) * m->byte;
    double recomputing = passes * read + points * item->work;
    double storing = read + size * item->work + (passes + !is_hosted) * bytes_of(item->storage) * m->byte +
                     (points - (is_hosted ? size : 0)) * LOAD_WORK + (is_hosted ? 0 : m->launch);
    return recomputing <= storing;
}

bool
cumo_is_inflated(cumo_plan *plan, const cumo_item *item)
{
    cumo_estimate(plan);
    return item->work <= CHEAP_WORK && item->inputs != 0 &&
           4 * cumo_input_bytes(plan, item->inputs) <= bytes_of(item->storage);
}
