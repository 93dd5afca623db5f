/* Running sums and products, and the positions of set bits. */

#include <float.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "kernel/formulas/all.h"

#define ADD_REAL(x, y) ((x) + (y))
#define MULTIPLY_REAL(x, y) ((x) * (y))
#define ADD_COMPLEX(x, y) cumo_make_dcomplex((x).re + (y).re, (x).im + (y).im)
#define AS_IT_IS(x) (x)
#define WIDE_REAL(x) cumo_make_wide_real(x, 0)
#define WIDE_COMPLEX(x) cumo_make_wide_complex(x, 0)
#define TIMES_COMPLEX(total, x) cumo_multiply_wide_complex(total, WIDE_COMPLEX(x))

#define COLUMNS_A_TASK 512

/* A product that stays in range needs no scaling, which is exact and so would give the same bits. */
static inline bool
is_in_range(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    uint64_t biased_exponent = bits << 1 >> DBL_MANT_DIG;
    return __builtin_expect(biased_exponent - (DBL_MAX_EXP - 1 - 300) < 600, true);
}

static inline cumo_wide_real
times_real(cumo_wide_real total, double x)
{
    double product = total.value * x;
    if (is_in_range(product)) return (cumo_wide_real){product, total.steps};
    return cumo_multiply_wide_real(total, WIDE_REAL(x));
}

/* A running product of probabilities has many results that are just too small, and a processor is slow to underflow. */
static inline double
narrow_real(cumo_wide_real total)
{
    int64_t steps = (int64_t)total.steps;
    if (steps == 0) return total.value;
    bool vanishes = steps <= -2 && fabs(total.value) < (steps == -2 ? 0x1p125 : 0x1p700);
    return vanishes ? total.value * 0 : cumo_narrow_wide_real(total);
}

/* Totals run in the widest dtype of the kind, so a long SFloat sum does not stall. */
#define DEFINE_SCAN(name, token, kind, Total, enter, combine, leave)                              \
    static void name(const cumo_scan *scan, int64_t first, int64_t width)                         \
    {                                                                                             \
        const cumo_##token *restrict source = (const cumo_##token *)scan->source + first;         \
        cumo_##token *restrict result = (cumo_##token *)scan->result + first;                     \
        Total totals[COLUMNS_A_TASK];                                                             \
        Total total = enter(CUMO_WIDEN_##kind(source[0]));                                        \
        for (int64_t i = 0; i < width; i++) {                                                     \
            totals[i] = enter(CUMO_WIDEN_##kind(source[i]));                                      \
            result[i] = source[i];                                                                \
        }                                                                                         \
        for (int64_t i = 1, length = scan->columns == 1 ? scan->length : 0; i < length;) {        \
            for (int64_t end = cumo_min(i + CUMO_TASK_ELEMENTS, length); i < end; i++) {          \
                total = combine(total, CUMO_WIDEN_##kind(source[i]));                             \
                result[i] = CUMO_PASTE(CUMO_CAST_, kind)(token)(leave(total));                    \
            }                                                                                     \
            if (i < length && cumo_should_stop()) return;                                         \
        }                                                                                         \
        if (scan->columns == 1) return;                                                           \
        for (int64_t at = scan->columns, end = scan->length * scan->columns, tally = 0; at < end; \
             at += scan->columns) {                                                               \
            if (cumo_cpu_should_stop_after(&tally, width)) return;                                \
            for (int64_t i = 0; i < width; i++) {                                                 \
                totals[i] = combine(totals[i], CUMO_WIDEN_##kind(source[at + i]));                \
                result[at + i] = CUMO_PASTE(CUMO_CAST_, kind)(token)(leave(totals[i]));           \
            }                                                                                     \
        }                                                                                         \
    }

#define DEFINE_INTEGER_SCANS(token)                                                   \
    DEFINE_SCAN(sum_##token, token, UNSIGNED, uint64_t, AS_IT_IS, ADD_REAL, AS_IT_IS) \
    DEFINE_SCAN(product_##token, token, UNSIGNED, uint64_t, AS_IT_IS, MULTIPLY_REAL, AS_IT_IS)
#define DEFINE_FLOAT_SCANS(token)                                                \
    DEFINE_SCAN(sum_##token, token, FLOAT, double, AS_IT_IS, ADD_REAL, AS_IT_IS) \
    DEFINE_SCAN(product_##token, token, FLOAT, cumo_wide_real, WIDE_REAL, times_real, narrow_real)
#define DEFINE_COMPLEX_SCANS(token)                                                              \
    DEFINE_SCAN(sum_##token, token, COMPLEX, cumo_dcomplex, AS_IT_IS, ADD_COMPLEX, AS_IT_IS)     \
    DEFINE_SCAN(product_##token, token, COMPLEX, cumo_wide_complex, WIDE_COMPLEX, TIMES_COMPLEX, \
                cumo_narrow_wide_complex)

DEFINE_INTEGER_SCANS(uint32)
DEFINE_INTEGER_SCANS(uint64)
DEFINE_FLOAT_SCANS(sfloat)
DEFINE_FLOAT_SCANS(dfloat)
DEFINE_COMPLEX_SCANS(scomplex)
DEFINE_COMPLEX_SCANS(dcomplex)

static void
scan_task(void *argument, int64_t task, int worker)
{
    static void (*const scans[CUMO_DTYPE_COUNT][2])(const cumo_scan *, int64_t, int64_t) = {
        [CUMO_INT32] = {sum_uint32, product_uint32},        [CUMO_UINT32] = {sum_uint32, product_uint32},
        [CUMO_INT64] = {sum_uint64, product_uint64},        [CUMO_UINT64] = {sum_uint64, product_uint64},
        [CUMO_SFLOAT] = {sum_sfloat, product_sfloat},       [CUMO_DFLOAT] = {sum_dfloat, product_dfloat},
        [CUMO_SCOMPLEX] = {sum_scomplex, product_scomplex}, [CUMO_DCOMPLEX] = {sum_dcomplex, product_dcomplex},
    };
    const cumo_scan *scan = argument;
    int64_t rows = cumo_cpu_rows_per_task(scan->length * scan->columns);
    int64_t strips = cumo_ceil_div(scan->columns, COLUMNS_A_TASK);
    int64_t column = task % strips * COLUMNS_A_TASK;
    for (int64_t row = task / strips * rows; row < cumo_min((task / strips + 1) * rows, scan->rows); row++) {
        scans[scan->dtype][scan->multiplies](scan, row * scan->length * scan->columns + column,
                                             cumo_min(COLUMNS_A_TASK, scan->columns - column));
    }
}

bool
cumo_cpu_scan(cumo_call *call, int place, const cumo_scan *scan)
{
    int64_t row_size = scan->length * scan->columns;
    int64_t tasks =
        cumo_ceil_div(scan->rows, cumo_cpu_rows_per_task(row_size)) * cumo_ceil_div(scan->columns, COLUMNS_A_TASK);
    return cumo_cpu_try_tasks(call, scan_task, (void *)scan, tasks, scan->rows * row_size);
}

static void
select_task(void *argument, int64_t task, int worker)
{
    const cumo_selection *selection = argument;
    const uint32_t *words = selection->bits;
    int64_t *next = selection->positions;
    for (int64_t first = 0; first < selection->length; first += 32) {
        if (first % CUMO_TASK_ELEMENTS == 0 && cumo_should_stop()) return;
        uint32_t word = words[first / 32];
        if (selection->length - first < 32) word &= (1U << (selection->length - first)) - 1;
        for (; word != 0; word &= word - 1) *next++ = first + __builtin_ctz(word);
    }
}

bool
cumo_cpu_select(cumo_call *call, int place, const cumo_selection *selection)
{
    return cumo_cpu_try_tasks(call, select_task, (void *)selection, 1, selection->length);
}
