/* Copies whose small constant step lets the compiler turn them into shuffles. */
#include "backend/cpu/kernels/loops/avx2.h"

typedef uint32_t word_4 __attribute__((may_alias, aligned(1)));
typedef uint64_t word_8 __attribute__((may_alias, aligned(1)));

#define DEFINE_MOVES(size, step)                                                                              \
    static void pick_##size##_##step(void *restrict to, const void *restrict from, int64_t count)             \
    {                                                                                                         \
        for (int64_t i = 0; i < count; i++) ((word_##size *)to)[i] = ((const word_##size *)from)[i * (step)]; \
    }                                                                                                         \
    static void repeat_##size##_##step(void *restrict to, const void *restrict from, int64_t count)           \
    {                                                                                                         \
        for (int64_t i = 0; i < count; i++) {                                                                 \
            _Pragma("GCC unroll 4") for (int j = 0; j < (step); j++)((word_##size *)to)[i * (step) + j] =     \
                ((const word_##size *)from)[i];                                                               \
        }                                                                                                     \
    }

DEFINE_MOVES(4, 2)
DEFINE_MOVES(4, 3)
DEFINE_MOVES(4, 4)
DEFINE_MOVES(8, 2)
DEFINE_MOVES(8, 3)
DEFINE_MOVES(8, 4)

static void
count_up(int64_t *values, int64_t first, int64_t step, int64_t count)
{
    for (int64_t i = 0; i < count; i++, first += step) values[i] = first;
}

const cumo_moves cumo_avx2_moves = {
    .pick = {{[2] = pick_4_2, pick_4_3, pick_4_4}, {[2] = pick_8_2, pick_8_3, pick_8_4}},
    .repeat = {{[2] = repeat_4_2, repeat_4_3, repeat_4_4}, {[2] = repeat_8_2, repeat_8_3, repeat_8_4}},
    .count_up = count_up,
};
