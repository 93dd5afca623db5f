#include "ops/update.h"

#include <math.h>

#include "backend/backend.h"
#include "base/arithmetic.h"
#include "ops/apply.h"
#include "ops/check.h"
#include "ops/host_sums.h"
#include "ops/integers.h"
#include "ops/routines/order.h"
#include "ops/subscript.h"
#include "ops/view.h"
#include "ops/write.h"
#include "runtime/flush.h"
#include "runtime/job.h"

#define SHORTEST_CHUNK 16

/* An update seen as rows: the axes up to the last that may repeat count the rows, and the rest lie within one. */
typedef struct {
    cumo_operation operation;
    unsigned own;
    cumo_array *operands[CUMO_MAX_ARITY]; /* Of the target's shape. */
    int64_t rows, width;
    cumo_groups groups;       /* Of the rows that go to one destination. */
    cumo_array *destinations; /* A view of the target, with a row for each group. */
    bool is_padded;           /* That view may repeat elements, since a list was not counted. */
    bool suits_host_sums;
} update;

static bool
is_own(const update *u, int operand)
{
    return u->own >> operand & 1;
}

static cumo_layout *
matrix(cumo_call *call, int64_t rows, int64_t width)
{
    return cumo_layout_dense(call, &(cumo_shape){2, {rows, width}}, 0);
}

/* Adds up each destination's rows, and then applies the op once. */
static bool
update_by_sums(cumo_call *call, const update *u)
{
    cumo_dtype dtype = cumo_dtype_size(u->operation.dtype) < 4 ? CUMO_INT32 : u->operation.dtype;
    cumo_dtype wide = cumo_dtype_widest(dtype);
    cumo_array *values = cumo_as_dense(call, u->operands[is_own(u, 0)], dtype);
    int64_t parts = cumo_dtype_kind(dtype) == CUMO_KIND_COMPLEX ? 2 : 1;

    /* The square root keeps short both a chunk and the chain of chunks that one group may span. */
    cumo_group_sum sums = {.dtype = cumo_dtype_part(dtype),
                           .rows = u->rows,
                           .width = u->width * parts,
                           .groups = u->groups.ends->layout->size,
                           .chunk_rows = cumo_max(SHORTEST_CHUNK, (int64_t)sqrt((double)u->rows / SHORTEST_CHUNK)),
                           .is_one_chunk_on_host = u->suits_host_sums};
    int place;
    if (!cumo_node_place(call, (cumo_array *[]){values, u->destinations}, 2, u->rows * u->width, &place)) return false;
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_GROUP_SUM, &sums, place);
    cumo_job_reads(&job, &sums.values, values);
    cumo_job_reads(&job, &sums.order, u->groups.order);
    cumo_job_reads(&job, &sums.ends, u->groups.ends);
    cumo_array *totals = cumo_job_makes(&job, &sums.totals, wide, u->destinations->layout);
    cumo_job_makes(&job, &sums.carries, wide, matrix(call, cumo_ceil_div(u->rows, sums.chunk_rows), u->width));
    if (!cumo_job_run(&job)) return false;

    cumo_operation operation = cumo_operation_of(u->operation.op, wide);
    cumo_array *operands[CUMO_MAX_ARITY] = {u->destinations, totals};
    if (!u->is_padded) return cumo_write(call, u->destinations, operation, operands);
    if (u->groups.originals) operands[1] = cumo_pick(call, totals, 0, u->groups.originals, false);
    operation.result = u->destinations->dtype;
    cumo_array *updated = cumo_defer(call, operation, operands, totals->layout);
    return cumo_evaluate(call, updated) && cumo_store_agreeing(call, u->destinations, updated);
}

static const int64_t *
group_of_each_row(cumo_call *call, const update *u)
{
    const int64_t *order = cumo_address_at(call, u->groups.order, CUMO_HOST);
    const int64_t *ends = order ? cumo_address_at(call, u->groups.ends, CUMO_HOST) : NULL;
    int64_t *groups = ends ? cumo_scratch(call, (size_t)u->rows * sizeof *groups) : NULL;
    for (int64_t i = 0, group = 0; groups && i < u->rows; i++) {
        groups[order[i]] = group;
        group += i == ends[group];
    }
    return groups;
}

enum { BY_ROW, BY_GROUP };

static int
add_access(cumo_job *job, int pattern, const cumo_array *array, cumo_port_role role)
{
    cumo_program *program = job->description;
    cumo_access *access = &program->accesses[program->access_count];
    *access = (cumo_access){.dtype = array->dtype, .pattern = pattern};
    cumo_job_uses(job, (void *)&access->data, array, role);
    return program->access_count++;
}

/* `seen`, unless it is NULL, gets what the op read of the state at each row. */
static bool
run_in_order(cumo_call *call, const update *u, const cumo_array *state, const cumo_array *seen)
{
    cumo_operation operation = u->operation;
    const int64_t *groups = group_of_each_row(call, u);
    if (!groups) return false;
    cumo_program program;
    cumo_program_start_run(&program, u->rows * u->width);
    program.in_order = true;
    program.rank = program.kept_rank = program.pattern_count = 2;
    program.extents[0] = u->rows;
    program.extents[1] = u->width;
    program.patterns[BY_ROW][0] = (cumo_step){.stride = u->width};
    program.patterns[BY_GROUP][0] = (cumo_step){u->width, groups, 1};
    program.patterns[BY_ROW][1] = program.patterns[BY_GROUP][1] = (cumo_step){.stride = 1};

    cumo_code *code = &program.map;
    cumo_job job;
    cumo_job_start(&job, call, CUMO_PRIMITIVE_ROW_BY_ROW, &program, CUMO_HOST);
    int target = add_access(&job, BY_GROUP, state, CUMO_PORT_REUSES);
    cumo_value_id old = cumo_emit_load(code, target, operation.result);
    if (seen) cumo_emit_store(code, add_access(&job, BY_ROW, seen, CUMO_PORT_FILLS), old);
    cumo_value_id values[CUMO_MAX_ARITY] = {old, old, old, old};
    for (int i = 0; i < cumo_op_arity(operation.op); i++) {
        if (is_own(u, i)) continue;
        const cumo_array *dense = cumo_as_dense(call, u->operands[i], u->operands[i]->dtype);
        if (!dense) return false;
        values[i] = cumo_emit_load(code, add_access(&job, BY_ROW, dense, CUMO_PORT_READS), dense->dtype);
    }
    cumo_value_id value = cumo_emit_op(code, operation.op, operation.dtype, values);
    cumo_emit_store(code, target, cumo_emit_cast(code, value, operation.result));
    return cumo_job_run(&job);
}

/* A later repeat may divide by a 0 that an earlier one left. */
static bool
check_repeats(cumo_call *call, const update *u, cumo_array *seen)
{
    cumo_array *operands[CUMO_MAX_ARITY] = {0};
    for (int i = 0; i < cumo_op_arity(u->operation.op); i++) operands[i] = is_own(u, i) ? seen : u->operands[i];
    return cumo_check_operands(call, u->operation, operands) &&
           (u->operation.dtype == u->operation.result || cumo_check_range(call, u->operation, operands, seen->layout));
}

/* Each row needs the result of the one before, which is work for the host. It updates a copy of the destinations. */
static bool
update_in_order(cumo_call *call, const update *u)
{
    cumo_dtype dtype = u->operation.result;
    bool divides_by_state = cumo_ops[u->operation.op].guard == CUMO_GUARD_DIVISOR && cumo_dtype_is_integer(dtype) &&
                            is_own(u, cumo_op_arity(u->operation.op) - 1);
    cumo_array *state = cumo_copy(call, u->destinations, dtype);
    cumo_array *seen =
        divides_by_state ? cumo_array_new(call, dtype, cumo_layout_compact(call, u->operands[0]->layout)) : NULL;
    return state && (seen || !divides_by_state) && run_in_order(call, u, state, seen) &&
           (!seen || check_repeats(call, u, seen)) && cumo_store(call, u->destinations, state);
}

/* The operand as a dense array of the target's shape and dtype, in other memory. */
static cumo_array *
apart_from(cumo_call *call, cumo_array *operand, cumo_array *target)
{
    if (operand->buffer != target->buffer && cumo_layout_same_shape(operand->layout, target->layout))
        return cumo_as_dense(call, operand, target->dtype);
    return cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, target->dtype), &operand,
                      cumo_layout_compact(call, target->layout));
}

/* How many leading axes it takes to cover all that may repeat, the last axis aside. */
static int
count_repeating_axes(const cumo_layout *layout)
{
    int count = layout->rank > 0 ? layout->rank - 1 : 0;
    while (count > 0 && (!layout->axes[count - 1].index || layout->axes[count - 1].index->distinct)) count--;
    return count;
}

static bool
is_sum(cumo_op op, unsigned own)
{
    return (op == CUMO_OP_ADD && own != 3) || (op == CUMO_OP_SUB && own == 1);
}

/* The rows of other ops than sums go one by one, which a replay cannot do. So each run makes sure that none repeats. */
static bool
require_distinct(cumo_call *call, const cumo_groups *groups)
{
    cumo_array *repeats = cumo_array_of_integer(call, CUMO_BIT, 1);
    if (cumo_layout_same_shape(groups->ends->layout, groups->order->layout))
        repeats = cumo_binary(call, CUMO_OP_NE, groups->ends, cumo_array_of_positions(call, groups->order->layout));
    return cumo_fail_if_any(call, repeats, CUMO_ERROR_TRACE,
                            "in a compiled block, only + and - can work in place through a row index that repeats");
}

/* `rows` is the target with its `leading` axes merged. */
static bool
update_by_groups(cumo_call *call, update u, cumo_array *target, cumo_array *rows, int leading,
                 cumo_array *const *operands)
{
    cumo_operation operation = u.operation;
    bool sums = is_sum(operation.op, u.own);
    cumo_axis axis = rows->layout->axes[0];
    if (!cumo_group(call, cumo_index_entries(call, &axis), axis.index->bound, &u.groups)) return false;
    u.is_padded = u.groups.originals != NULL;
    if (u.is_padded && !sums && !require_distinct(call, &u.groups)) return false;
    if (u.is_padded ? !sums : u.groups.ends->layout->size == axis.extent) {
        for (int i = 0; i < leading; i++) {
            if (target->layout->axes[i].index) target->layout->axes[i].index->distinct = true;
        }
        return cumo_write(call, target, operation, operands);
    }

    /* Along the last axis, the last repeat wins. */
    int arity = cumo_op_arity(operation.op);
    int last = target->layout->rank - 1;
    cumo_survivors survivors;
    cumo_layout *shape = cumo_layout_compact(call, target->layout);
    if (!shape || !cumo_find_survivors(call, &target->layout->axes[last], &survivors)) return false;
    for (int i = 0; i < arity; i++) {
        cumo_array *operand = operands[i];
        cumo_dtype dtype = cumo_op_operand(operation.op, operation.dtype, i);
        if (!is_own(&u, i) && (operand->dtype != dtype || !cumo_layout_same_shape(operand->layout, shape)))
            operand = cumo_defer(call, cumo_operation_of(CUMO_OP_CAST, dtype), &operand, shape);
        u.operands[i] = cumo_pick_survivors(call, operand, last, survivors);
        if (!u.operands[i]) return false;
    }
    cumo_survivors last_rows = {cumo_pick(call, u.groups.order, 0, u.groups.ends, !u.is_padded), u.is_padded};
    rows = cumo_pick_survivors(call, rows, rows->layout->rank - 1, survivors);
    u.destinations = last_rows.coordinates ? cumo_pick_survivors(call, rows, 0, last_rows) : NULL;
    u.is_padded |= survivors.is_padded;
    if (!u.destinations) return false;
    u.rows = axis.extent;
    u.width = rows->layout->size / u.rows;
    return (sums ? update_by_sums : update_in_order)(call, &u);
}

bool
cumo_update(cumo_call *call, cumo_array *target, cumo_operation operation, cumo_array *const *operands, unsigned own)
{
    int leading = count_repeating_axes(target->layout);
    if (leading == 0 || target->layout->size == 0) return cumo_write(call, target, operation, operands);
    cumo_array *rows = cumo_merge_leading_axes(call, target, leading);
    if (!rows) return false;
    update u = {.operation = operation, .own = own};
    if (!is_sum(operation.op, own) || operation.dtype != target->dtype || !cumo_suits_host_sums(rows))
        return update_by_groups(call, u, target, rows, leading, operands);

    int place;
    cumo_array *addend = operands[own == 1];
    int64_t size = cumo_max(target->buffer->count, target->layout->size);
    if (!cumo_node_place(call, (cumo_array *[]){target, addend}, 2, size, &place)) return false;
    u.suits_host_sums = true;
    if (place != CUMO_HOST) return update_by_groups(call, u, target, rows, leading, operands);
    const cumo_array *values = apart_from(call, addend, target);
    return values && cumo_sum_on_host(call, rows, values, operation.op == CUMO_OP_SUB);
}
