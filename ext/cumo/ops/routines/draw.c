#include "ops/routines/draw.h"

#include "ops/apply.h"
#include "runtime/flush.h"

#define BLOCK_BYTES 16

static cumo_array *
word(cumo_call *call, uint64_t value)
{
    return cumo_array_of_integer(call, CUMO_UINT64, (int64_t)value);
}

static cumo_array *
first_block(cumo_call *call, cumo_random_stream stream)
{
    if (!stream.replayed_first) return word(call, stream.first);
    return stream.first == 0 ? stream.replayed_first
                             : cumo_binary(call, CUMO_OP_ADD, stream.replayed_first, word(call, stream.first));
}

uint64_t
cumo_draws_per_block(cumo_op op, cumo_dtype dtype)
{
    return op == CUMO_OP_UNIFORM || op == CUMO_OP_NORMAL ? BLOCK_BYTES / cumo_dtype_size(dtype) : 1;
}

int
cumo_draw_parameter_count(cumo_op op)
{
    return op == CUMO_OP_BINOMIAL ? 2 : cumo_op_arity(op) - 3;
}

cumo_array *
cumo_draw(cumo_call *call, cumo_op op, cumo_dtype dtype, cumo_layout *like, cumo_random_stream stream,
          cumo_array *const *parameters)
{
    if (!like) return NULL;
    uint64_t per_block = cumo_draws_per_block(op, dtype);
    stream.first += stream.skipped / per_block;
    cumo_shape shape = cumo_layout_shape(like);
    int count = cumo_draw_parameter_count(op);
    int next = 0;
    cumo_array *operands[CUMO_MAX_ARITY];
    cumo_array *positions =
        cumo_array_of_positions(call, cumo_layout_dense(call, &shape, (int64_t)(stream.skipped % per_block)));
    if (count == 2) {
        /* To leave room for them, the op takes the position and the first block as their sum. */
        operands[next++] = cumo_binary(call, CUMO_OP_ADD, first_block(call, stream), positions);
    } else {
        operands[next++] = positions;
        operands[next++] = first_block(call, stream);
    }
    operands[next++] = stream.replayed_seed ? stream.replayed_seed : word(call, stream.seed);
    for (int i = 0; i < count; i++) operands[next++] = parameters[i];
    return cumo_apply(call, cumo_operation_of(op, dtype), operands);
}

/* The op reads the totals through their address, which holds only during this call, so it is computed at once. */
cumo_array *
cumo_find_shares(cumo_call *call, cumo_array *tickets, cumo_array *totals)
{
    int place;
    totals = cumo_as_dense(call, totals, CUMO_UINT64);
    cumo_layout *shape = tickets && totals ? cumo_layout_compact(call, tickets->layout) : NULL;
    if (!shape) return NULL;
    if (totals->layout->size == 0) return cumo_fail_null(call, CUMO_ERROR_SHAPE, "there are no totals to search");
    if (shape->size == 0) return cumo_array_new(call, CUMO_INT64, shape);
    if (!cumo_node_place(call, (cumo_array *[]){tickets, totals}, 2, shape->size, &place)) return NULL;

    const void *address = cumo_address_at(call, totals, place);
    if (!address) return NULL;
    cumo_array *operands[] = {tickets, word(call, (uintptr_t)address), word(call, (uint64_t)totals->layout->size)};
    if (!operands[1] || !operands[2]) return NULL;
    cumo_storage *found =
        cumo_node_new(call, cumo_operation_of(CUMO_OP_SEARCH, CUMO_UINT64), operands, 3, shape, place);
    return cumo_flush(call, found, CUMO_FLUSH_DEMANDED) ? cumo_array_of_storage(call, found, shape) : NULL;
}
