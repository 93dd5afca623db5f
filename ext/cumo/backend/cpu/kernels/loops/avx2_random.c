/* Random numbers for consecutive positions. The formulas compute a whole Philox block for each element;
 * these loops compute each block once, several at a time. */
#include <immintrin.h>
#include <string.h>

#include "backend/cpu/kernels/loops/avx2.h"
#include "kernel/formulas/all.h"

/* A draw that starts inside a block needs a further batch for each chunk, so chunks are as long as a program runs. */
#define CHUNK 512

/* Blocks computed together: two vectors of four, so that one multiplies while the other waits. */
#define VECTORS 2
#define BATCH (4 * VECTORS)

/* The stream as each size of item reads it, with room for a chunk that starts and ends inside a batch. */
typedef union {
    cumo_random_block blocks[CHUNK + BATCH];
    cumo_uint32 sfloat[4 * (CHUNK + BATCH)];
    cumo_uint64 dfloat[2 * (CHUNK + BATCH)];
} stream;

/* cumo_philox for `count` blocks from `first`. A word is the low half of a lane, and the high half is ignored. */
static void
generate(cumo_random_block *blocks, cumo_uint64 first, int count, cumo_uint64 seed)
{
    for (int i = 0; i < count; i += BATCH) {
        __m256i c[VECTORS][4];
        for (int v = 0; v < VECTORS; v++) {
            cumo_uint64 lowest = first + (cumo_uint64)(i + 4 * v);
            __m256i numbers = _mm256_add_epi64(_mm256_set1_epi64x((long long)lowest), _mm256_setr_epi64x(0, 2, 1, 3));
            c[v][0] = _mm256_srli_epi64(numbers, CUMO_SUBSEQUENCE_BITS);
            c[v][1] = _mm256_srli_epi64(c[v][0], 32);
            c[v][2] = numbers & _mm256_set1_epi64x((1 << CUMO_SUBSEQUENCE_BITS) - 1);
            c[v][3] = _mm256_setzero_si256();
        }
        __m256i k0 = _mm256_set1_epi32((int)seed);
        __m256i k1 = _mm256_set1_epi32((int)(seed >> 32));
        for (int pass = 0; pass < 10; pass++) {
#pragma GCC unroll 2
            for (int v = 0; v < VECTORS; v++) {
                __m256i low = _mm256_mul_epu32(c[v][0], _mm256_set1_epi64x(0xD2511F53));
                __m256i high = _mm256_mul_epu32(c[v][2], _mm256_set1_epi64x(0xCD9E8D57));
                c[v][0] = _mm256_srli_epi64(high, 32) ^ c[v][1] ^ k0;
                c[v][1] = high;
                c[v][2] = _mm256_srli_epi64(low, 32) ^ c[v][3] ^ k1;
                c[v][3] = low;
            }
            k0 = _mm256_add_epi32(k0, _mm256_set1_epi32((int)0x9E3779B9U));
            k1 = _mm256_add_epi32(k1, _mm256_set1_epi32((int)0xBB67AE85U));
        }
        for (int v = 0; v < VECTORS; v++) {
            __m256i low = _mm256_blend_epi32(c[v][0], _mm256_slli_epi64(c[v][1], 32), 0xAA);
            __m256i high = _mm256_blend_epi32(c[v][2], _mm256_slli_epi64(c[v][3], 32), 0xAA);
            _mm256_storeu_si256((__m256i *)&blocks[i + 4 * v], _mm256_unpacklo_epi64(low, high));
            _mm256_storeu_si256((__m256i *)&blocks[i + 4 * v + 2], _mm256_unpackhi_epi64(low, high));
        }
    }
}

/* Generates the blocks that hold the items at `positions`, and returns where in the stream the first is.
 * Returns -1 when the positions are not consecutive. */
static int
generate_items(stream *s, const cumo_uint64 *positions, int count, int per_block, cumo_uint64 first, cumo_uint64 seed)
{
    cumo_uint64 strays = 0;
    for (int i = 0; i < count; i++) strays |= positions[i] ^ (positions[0] + i);
    if (strays != 0) return -1;
    int skipped = (int)(positions[0] % per_block);
    generate(s->blocks, first + positions[0] / per_block, (skipped + count + per_block - 1) / per_block, seed);
    return skipped;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */

/* A loop that takes each chunk `from_stream` if it can, and else by the `formula`. */
#define DEFINE_LOOP(name, type, items_per_block, from_stream, formula)                   \
    static void name(void *result, const void *const *operands, int total)               \
    {                                                                                    \
        cumo_uint64 first = *(const cumo_uint64 *)operands[1];                           \
        cumo_uint64 seed = *(const cumo_uint64 *)operands[2];                            \
        stream s;                                                                        \
        for (int done = 0; done < total; done += CHUNK) {                                \
            const cumo_uint64 *positions = (const cumo_uint64 *)operands[0] + done;      \
            type *results = (type *)result + done;                                       \
            int count = total - done < CHUNK ? total - done : CHUNK;                     \
            int at = generate_items(&s, positions, count, items_per_block, first, seed); \
            if (at >= 0) {                                                               \
                from_stream;                                                             \
            } else {                                                                     \
                for (int i = 0; i < count; i++) results[i] = (type)formula;              \
            }                                                                            \
        }                                                                                \
    }

#define DEFINE_FLOAT_LOOPS(token)                                                                                   \
    __attribute__((flatten)) static void normals_##token(cumo_##token *results, const stream *s, int at, int count) \
    {                                                                                                               \
        cumo_##token values[CHUNK + 4];                                                                             \
        for (int item = 0; item < at + count; item += 2) {                                                          \
            cumo_normal_pair_##token pair = cumo_box_muller_##token(s->token[item], s->token[item + 1]);            \
            values[item] = pair.even;                                                                               \
            values[item + 1] = pair.odd;                                                                            \
        }                                                                                                           \
        memcpy(results, values + at, (size_t)count * sizeof *values);                                               \
    }                                                                                                               \
    DEFINE_LOOP(uniform_##token, cumo_##token, 16 / sizeof(cumo_##token),                                           \
                for (int i = 0; i < count; i++) results[i] = cumo_below_one_##token(s.token[at + i]),               \
                cumo_uniform_##token(positions[i], first, seed))                                                    \
    DEFINE_LOOP(normal_##token, cumo_##token, 16 / sizeof(cumo_##token), normals_##token(results, &s, at, count),   \
                cumo_normal_##token(positions[i], first, seed))

#define RANGE (*(const cumo_uint64 *)operands[3])
#define DEFINE_BELOW(bits)                                                                                           \
    DEFINE_LOOP(below_##bits, cumo_uint##bits, 1,                                                                    \
                for (int i = 0; i < count; i++) results[i] = (cumo_uint##bits)cumo_random_below(s.blocks[i], RANGE), \
                cumo_random_below(cumo_philox(first + positions[i], 0, seed), RANGE))

DEFINE_FLOAT_LOOPS(sfloat)
DEFINE_FLOAT_LOOPS(dfloat)
DEFINE_BELOW(8)
DEFINE_BELOW(16)
DEFINE_BELOW(32)
DEFINE_BELOW(64)
/* NOLINTEND(bugprone-macro-parentheses) */

cumo_loop
cumo_avx2_random_loop(const cumo_code *code, const cumo_instruction *instruction)
{
    static const cumo_loop below[] = {[1] = below_8, [2] = below_16, [4] = below_32, [8] = below_64};
    cumo_op op = instruction->op;
    if (op != CUMO_OP_UNIFORM && op != CUMO_OP_NORMAL && op != CUMO_OP_BELOW) return NULL;
    for (int operand = 1; operand < cumo_op_arity(op); operand++) {
        if (!cumo_operand_is_scalar(code, instruction, operand)) return NULL;
    }
    if (op == CUMO_OP_BELOW) return below[cumo_dtype_size(instruction->dtype)];
    if (instruction->dtype == CUMO_SFLOAT) return op == CUMO_OP_UNIFORM ? uniform_sfloat : normal_sfloat;
    return op == CUMO_OP_UNIFORM ? uniform_dfloat : normal_dfloat;
}
