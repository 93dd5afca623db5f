/* The steps of a product of doubles, which keeps a scale beside its value (kernel/formulas/range.h), as one loop.
 * The includer defines CUMO_DTYPE, and WIDTH as real or complex. */
#define WIDE CUMO_PASTE(cumo_wide_, WIDTH)
#define MAKE_WIDE CUMO_PASTE(cumo_make_wide_, WIDTH)

/* Real products that all stay in range need no scaling, which is exact. Otherwise this does nothing, and gives false.
 */
static inline bool
F(try_plainly)(void *totals, const void *values, int count)
{
    if (sizeof(T) != sizeof(double)) return false;
    double *products = totals;
    const double *factors = values;
    int64_t strays = 0;
    for (int i = 0; i < count; i++) {
        double magnitude = fabs(products[i] * factors[i]);
        strays += ((magnitude >= 0x1p-300) & (magnitude <= 0x1p300)) ? 0 : 1;
    }
    if (strays > 0) return false;
    CUMO_INDEPENDENT for (int i = 0; i < count; i++) products[i] *= factors[i];
    return true;
}

static inline void
F(multiply_lane)(T *restrict product, double *restrict steps, WIDE factor)
{
    WIDE total = CUMO_PASTE(cumo_multiply_wide_, WIDTH)((WIDE){*product, *steps}, factor);
    *product = total.value;
    *steps = total.steps;
}

static void
F(join_products)(void *const *totals, const void *const *values, int count)
{
    T *products = totals[0];
    double *steps = totals[1];
    const T *factors = values[0];
    const double *factor_steps = values[1];
    CUMO_INDEPENDENT for (int i = 0; i < count; i++)
        F(multiply_lane)(&products[i], &steps[i], (WIDE){factors[i], factor_steps[i]});
}

static void
F(take_factors)(void *const *totals, const void *const *values, int count)
{
    T *products = totals[0];
    double *steps = totals[1];
    const T *factors = values[0];
    if (F(try_plainly)(products, factors, count)) return;
    CUMO_INDEPENDENT for (int i = 0; i < count; i++)
        F(multiply_lane)(&products[i], &steps[i], MAKE_WIDE(factors[i], 0));
}

#define PRODUCT_LOOPS .join_products = F(join_products), .take_factors = F(take_factors),
#undef MAKE_WIDE
#undef WIDE
#undef WIDTH
