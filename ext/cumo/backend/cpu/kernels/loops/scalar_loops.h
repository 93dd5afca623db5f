/* Float arithmetic with one operand that is the same at every point, and so is read once.
 * The includer defines CUMO_DTYPE. */
#define DEFINE_SCALAR_LOOPS(id, operator)                                               \
    static void F(scalar_##id)(void *result, const void *const *operands, int count)    \
    {                                                                                   \
        DECLARE_OP2(T, T, T);                                                           \
        T x = xs[0];                                                                    \
        CUMO_INDEPENDENT for (int i = 0; i < count; i++) results[i] = x operator ys[i]; \
    }                                                                                   \
    static void F(id##_scalar)(void *result, const void *const *operands, int count)    \
    {                                                                                   \
        DECLARE_OP2(T, T, T);                                                           \
        T y = ys[0];                                                                    \
        CUMO_INDEPENDENT for (int i = 0; i < count; i++) results[i] = xs[i] operator y; \
    }

DEFINE_SCALAR_LOOPS(add, +)
DEFINE_SCALAR_LOOPS(sub, -)
DEFINE_SCALAR_LOOPS(mul, *)
DEFINE_SCALAR_LOOPS(div, /)

static const cumo_loop F(scalar_loops)[CUMO_OP_COUNT][2] = {
    [CUMO_OP_ADD] = {F(scalar_add), F(add_scalar)},
    [CUMO_OP_SUB] = {F(scalar_sub), F(sub_scalar)},
    [CUMO_OP_MUL] = {F(scalar_mul), F(mul_scalar)},
    [CUMO_OP_DIV] = {F(scalar_div), F(div_scalar)},
};

#define SCALAR_LOOPS .with_scalar = F(scalar_loops),
#undef DEFINE_SCALAR_LOOPS
