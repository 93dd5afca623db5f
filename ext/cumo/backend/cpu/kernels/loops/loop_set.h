/* Defines CUMO_LOOP_SET. Each isa_*.c includes this and is compiled for its own instruction set.
 *
 * The AVX-512 set leaves complex dtypes to the AVX2 one: given FMA instructions, GCC
 * fuses complex products in spite of -ffp-contract=off, and a loop's tail would then differ. */
#include "backend/cpu/kernels/loops/loops.h"
#include "kernel/formulas/all.h"
#include "kernel/kinds.h"

typedef cumo_bit BOOL;
typedef cumo_int32 I32;
typedef cumo_int64 I64;
typedef cumo_uint64 U64;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define DECLARE_OP1(r, a) \
    r *results = result;  \
    const a *xs = operands[0]
#define DECLARE_OP2(r, a, b) \
    DECLARE_OP1(r, a);       \
    const b *ys = operands[1]
#define DECLARE_OP3(r, a, b, c) \
    DECLARE_OP2(r, a, b);       \
    const c *zs = operands[2]
#define DECLARE_OP4(r, a, b, c, d) \
    DECLARE_OP3(r, a, b, c);       \
    const d *ws = operands[3]
#define FETCH_OP1(r, a) a x = xs[i]
#define FETCH_OP2(r, a, b) \
    FETCH_OP1(r, a);       \
    b y = ys[i]
#define FETCH_OP3(r, a, b, c) \
    FETCH_OP2(r, a, b);       \
    c z = zs[i]
#define FETCH_OP4(r, a, b, c, d) \
    FETCH_OP3(r, a, b, c);       \
    d w = ws[i]
/* NOLINTEND(bugprone-macro-parentheses) */

/* A formula expands to ON_OWN_KIND(formula) when CUMO_KIND names its kind, and to nothing otherwise. */
#define SECOND(first, second, ...) second
#define PICK(...) SECOND(__VA_ARGS__)
#define DISCARD(...)
#define WHEN(prefix) PICK(CUMO_PASTE(prefix, CUMO_KIND), DISCARD, ~)
#define BIT_IS_BIT ~, ON_OWN_KIND
#define SIGNED_IS_SIGNED ~, ON_OWN_KIND
#define UNSIGNED_IS_UNSIGNED ~, ON_OWN_KIND
#define FLOAT_IS_FLOAT ~, ON_OWN_KIND
#define COMPLEX_IS_COMPLEX ~, ON_OWN_KIND
#define BIT(...) WHEN(BIT_IS_)(__VA_ARGS__)
#define SIGNED(...) WHEN(SIGNED_IS_)(__VA_ARGS__)
#define UNSIGNED(...) WHEN(UNSIGNED_IS_)(__VA_ARGS__)
#define FLOAT(...) WHEN(FLOAT_IS_)(__VA_ARGS__)
#define COMPLEX(...) WHEN(COMPLEX_IS_)(__VA_ARGS__)

#define DEFINE_LOOP(name, signature, formula)                              \
    static void name(void *result, const void *const *operands, int count) \
    {                                                                      \
        DECLARE_##signature;                                               \
        CUMO_INDEPENDENT for (int i = 0; i < count; i++)                   \
        {                                                                  \
            FETCH_##signature;                                             \
            results[i] = (formula);                                        \
        }                                                                  \
    }

#define DEFINE_CAST_LOOP(id, token, ...)                                                                  \
    static void F(cast_to_##token)(void *result, const void *const *operands, int count)                  \
    {                                                                                                     \
        DECLARE_OP1(cumo_##token, T);                                                                     \
        CUMO_INDEPENDENT for (int i = 0; i < count; i++) results[i] = CUMO_CAST(token, CUMO_KIND, xs[i]); \
    }
#define NAME_CAST_LOOP(id, token, name, kind, bits) \
    WITH_COMPLEX || CUMO_KIND_##kind != CUMO_KIND_COMPLEX ? F(cast_to_##token) : NULL,

/* What sums of each kind accumulate in, and how. Integers wrap. */
#define TOTAL_BIT cumo_uint64
#define TOTAL_SIGNED cumo_uint64
#define TOTAL_UNSIGNED cumo_uint64
#define TOTAL_FLOAT cumo_dfloat
#define TOTAL_COMPLEX cumo_dcomplex
#define PLUS_BIT(total, x) ((total) + (x))
#define PLUS_SIGNED(total, x) ((total) + (cumo_uint64)(x))
#define PLUS_UNSIGNED(total, x) ((total) + (x))
#define PLUS_FLOAT(total, x) ((total) + (x))
#define PLUS_COMPLEX(total, x) cumo_make_dcomplex((total).re + (x).re, (total).im + (x).im)

#define CUMO_DTYPE bit
#define CUMO_KIND BIT
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE int8
#define CUMO_KIND SIGNED
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE int16
#define CUMO_KIND SIGNED
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE int32
#define CUMO_KIND SIGNED
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE int64
#define CUMO_KIND SIGNED
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE uint8
#define CUMO_KIND UNSIGNED
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE uint16
#define CUMO_KIND UNSIGNED
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE uint32
#define CUMO_KIND UNSIGNED
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE uint64
#define CUMO_KIND UNSIGNED
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE hfloat
#include "backend/cpu/kernels/loops/half_loops.h"
#define CUMO_DTYPE bfloat
#include "backend/cpu/kernels/loops/half_loops.h"
#define CUMO_DTYPE sfloat
#define CUMO_KIND FLOAT
#include "backend/cpu/kernels/loops/scalar_loops.h"

#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE dfloat
#define CUMO_KIND FLOAT
#define WIDTH real
#include "backend/cpu/kernels/loops/product_loops.h"
#include "backend/cpu/kernels/loops/scalar_loops.h"

#include "backend/cpu/kernels/loops/dtype_loops.h"
#if WITH_COMPLEX
#define CUMO_DTYPE scomplex
#define CUMO_KIND COMPLEX
#include "backend/cpu/kernels/loops/dtype_loops.h"
#define CUMO_DTYPE dcomplex
#define CUMO_KIND COMPLEX
#define WIDTH complex
#include "backend/cpu/kernels/loops/product_loops.h"

#include "backend/cpu/kernels/loops/dtype_loops.h"
#endif

cumo_loop_set CUMO_LOOP_SET = {
    &cumo_loops_bit,      &cumo_loops_int8,     &cumo_loops_int16,  &cumo_loops_int32,  &cumo_loops_int64,
    &cumo_loops_uint8,    &cumo_loops_uint16,   &cumo_loops_uint32, &cumo_loops_uint64, &cumo_loops_hfloat,
    &cumo_loops_bfloat,   &cumo_loops_sfloat,   &cumo_loops_dfloat,
#if WITH_COMPLEX
    &cumo_loops_scomplex, &cumo_loops_dcomplex,
#endif
};
