/* The combine code that keeps the larger key, and of equal keys the smaller position, as one loop instead of seven. */
#include "backend/cpu/kernels/loops/avx2.h"

/* The arguments of combine code. */
enum { KEY, POSITION, RIVAL_KEY = CUMO_MAX_ACCUMULATORS, RIVAL_POSITION };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define DEFINE_CONTEST(name, key_type, position_type)                                      \
    static void name(void *const *totals, const void *const *values, int count)            \
    {                                                                                      \
        key_type *keys = totals[KEY];                                                      \
        position_type *positions = totals[POSITION];                                       \
        const key_type *rival_keys = values[KEY];                                          \
        const position_type *rival_positions = values[POSITION];                           \
        CUMO_INDEPENDENT for (int i = 0; i < count; i++)                                   \
        {                                                                                  \
            key_type key = keys[i];                                                        \
            key_type rival_key = rival_keys[i];                                            \
            position_type position = positions[i];                                         \
            position_type rival_position = rival_positions[i];                             \
            position_type earlier = rival_position < position ? rival_position : position; \
            position_type winner = rival_key > key ? rival_position : position;            \
            positions[i] = rival_key == key ? earlier : winner;                            \
            keys[i] = rival_key > key ? rival_key : key;                                   \
        }                                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_CONTEST(contest_32, uint32_t, int32_t)
DEFINE_CONTEST(contest_64, uint64_t, int32_t)

/* Whether the instruction is `op`, and its last two operands are these arguments. */
static bool
takes(const cumo_code *code, const cumo_instruction *instruction, cumo_op op, int rival, int own)
{
    if (instruction->op != op) return false;
    const cumo_instruction *x = cumo_operand_of(code, instruction, cumo_op_arity(op) - 2);
    const cumo_instruction *y = cumo_operand_of(code, instruction, cumo_op_arity(op) - 1);
    return cumo_is_argument(x, rival) && cumo_is_argument(y, own);
}

static bool
says_rival_wins(const cumo_code *code, const cumo_instruction *wins)
{
    if (wins->op != CUMO_OP_OR || !takes(code, cumo_operand_of(code, wins, 1), CUMO_OP_GT, RIVAL_KEY, KEY))
        return false;
    const cumo_instruction *wins_tie = cumo_operand_of(code, wins, 0);
    return wins_tie->op == CUMO_OP_AND &&
           takes(code, cumo_operand_of(code, wins_tie, 0), CUMO_OP_LT, RIVAL_POSITION, POSITION) &&
           takes(code, cumo_operand_of(code, wins_tie, 1), CUMO_OP_EQ, RIVAL_KEY, KEY);
}

cumo_combining_loop
cumo_avx2_contest_loop(const cumo_code *code)
{
    if (code->yield_count != 2) return NULL;
    const cumo_instruction *key = &code->instructions[code->yields[KEY]];
    const cumo_instruction *position = &code->instructions[code->yields[POSITION]];
    if (!takes(code, key, CUMO_OP_SELECT, RIVAL_KEY, KEY) ||
        !takes(code, position, CUMO_OP_SELECT, RIVAL_POSITION, POSITION) || key->operands[0] != position->operands[0] ||
        !says_rival_wins(code, cumo_operand_of(code, key, 0)) || position->result != CUMO_INT32) {
        return NULL;
    }
    if (key->result == CUMO_UINT32) return contest_32;
    return key->result == CUMO_UINT64 ? contest_64 : NULL;
}
