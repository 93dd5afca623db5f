#include "kernel/wordwise.h"

#include "base/arithmetic.h"

#define WORD_BITS 32

static bool
is_word_logic(const cumo_program *program, const cumo_instruction *instruction, int64_t first_bit)
{
    if (instruction->dtype != CUMO_BIT) return false;
    switch (instruction->op) {
    case CUMO_OP_SCALAR:
    case CUMO_OP_AND:
    case CUMO_OP_OR:
    case CUMO_OP_XOR:
    case CUMO_OP_NOT: return true;
    case CUMO_OP_LOAD:
    case CUMO_OP_STORE: {
        const cumo_access *access = &program->accesses[instruction->slot];
        return access->offset % WORD_BITS == first_bit && cumo_pattern_is_dense(program, access->pattern) &&
               (instruction->op == CUMO_OP_LOAD || access->whole);
    }
    default: return false;
    }
}

/* How a reduction of all the elements combines one bit, or the Int64 that it is last cast to; else CUMO_OP_COUNT. */
static cumo_op
folding_op(const cumo_program *program)
{
    const cumo_code *map = &program->map;
    const cumo_instruction *last = &map->instructions[map->length - 1];
    if (program->rank != 2 || program->extents[0] != 1 || map->yield_count != 1 || map->yields[0] != map->length - 1 ||
        map->instructions[0].op != CUMO_OP_LOAD) {
        return CUMO_OP_COUNT;
    }
    cumo_op op = program->combine.instructions[program->combine.yields[0]].op;
    bool counts =
        op == CUMO_OP_ADD && last->op == CUMO_OP_CAST && last->dtype == CUMO_BIT && last->result == CUMO_INT64;
    return counts || ((op == CUMO_OP_AND || op == CUMO_OP_OR) && last->result == CUMO_BIT) ? op : CUMO_OP_COUNT;
}

static void
widen(cumo_program *program, cumo_instruction *instruction)
{
    instruction->dtype = instruction->result = CUMO_UINT32;
    if (instruction->op == CUMO_OP_SCALAR) {
        cumo_scalar *scalar = &program->scalars[instruction->slot];
        *scalar = cumo_scalar_from_integer(CUMO_UINT32, scalar->as.bit ? -1 : 0);
    } else if (instruction->op == CUMO_OP_LOAD || instruction->op == CUMO_OP_STORE) {
        program->accesses[instruction->slot].dtype = CUMO_UINT32;
        program->accesses[instruction->slot].offset /= WORD_BITS;
    }
}

/* All three folds follow from a word's count of ones, which leaves out the bits outside the array. */
static void
yield_count_of_ones(cumo_program *program, cumo_op fold, cumo_value_id word, int64_t first_bit)
{
    cumo_code *map = &program->map;
    int positions = program->access_count++;
    program->accesses[positions] =
        (cumo_access){.dtype = CUMO_INT64, .pattern = program->accesses[map->instructions[0].slot].pattern};
    cumo_value_id operands[CUMO_MAX_ARITY] = {fold == CUMO_OP_AND ? cumo_emit_op(map, CUMO_OP_NOT, CUMO_UINT32, &word)
                                                                  : word};
    operands[1] = cumo_emit_position(map, positions);
    operands[2] = cumo_emit_scalar(program, map, cumo_scalar_from_integer(CUMO_INT64, first_bit + program->size));
    operands[3] = cumo_emit_scalar(program, map, cumo_scalar_from_integer(CUMO_INT32, first_bit));
    cumo_value_id value = cumo_emit_op(map, CUMO_OP_ONES, CUMO_UINT32, operands);
    if (fold != CUMO_OP_ADD) value = cumo_emit_cast(map, value, CUMO_BIT);
    if (fold == CUMO_OP_AND) value = cumo_emit_op(map, CUMO_OP_NOT, CUMO_BIT, &value);
    map->yields[0] = (uint8_t)value;
    program->order.element_size = WORD_BITS / 8;
}

void
cumo_program_pack_bits(cumo_program *program)
{
    cumo_code *map = &program->map;
    if (map->instructions[0].dtype != CUMO_BIT) return;
    cumo_op fold = cumo_program_reduces(program) ? folding_op(program) : CUMO_OP_COUNT;
    if (fold == CUMO_OP_COUNT && program->rank != 1) return;

    /* A fold can start within a word, if all its operands start at the same bit. */
    int64_t first_bit = fold == CUMO_OP_COUNT ? 0 : program->accesses[map->instructions[0].slot].offset % WORD_BITS;
    int logic = map->length - (fold == CUMO_OP_ADD);
    for (int i = 0; i < logic; i++) {
        if (!is_word_logic(program, &map->instructions[i], first_bit)) return;
    }

    for (int i = 0; i < logic; i++) widen(program, &map->instructions[i]);
    cumo_value_id word = fold == CUMO_OP_ADD ? map->instructions[logic].operands[0] : logic - 1;
    map->length = logic;
    if (fold != CUMO_OP_COUNT) yield_count_of_ones(program, fold, word, first_bit);
    program->size = program->extents[program->rank - 1] = cumo_ceil_div(first_bit + program->size, WORD_BITS);
}
