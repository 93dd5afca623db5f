/* The steps of a product of doubles, which keeps a scale beside its value (kernel/formulas/range.h), as one loop.
 * The includer defines CUMO_DTYPE, and WIDTH as real or complex. */
#define WIDE CUMO_PASTE(cumo_wide_, WIDTH)
#define MAKE_WIDE CUMO_PASTE(cumo_make_wide_, WIDTH)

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
    CUMO_INDEPENDENT for (int i = 0; i < count; i++)
        F(multiply_lane)(&products[i], &steps[i], MAKE_WIDE(factors[i], 0));
}

#define PRODUCT_LOOPS .join_products = F(join_products), .take_factors = F(take_factors),
#undef MAKE_WIDE
#undef WIDE
#undef WIDTH
