/* Float arithmetic with operands that are the same at every point, and so are read once.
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

static void
F(sequence_of_scalars)(void *result, const void *const *operands, int count)
{
    DECLARE_OP3(T, I64, T, T);
    T y = ys[0];
    T z = zs[0];
    CUMO_INDEPENDENT for (int i = 0; i < count; i++) results[i] = y + (T)xs[i] * z;
}

static const cumo_scalar_loop F(scalar_loops)[CUMO_OP_COUNT][2] = {
    [CUMO_OP_ADD] = {{F(scalar_add), 1}, {F(add_scalar), 2}}, [CUMO_OP_SUB] = {{F(scalar_sub), 1}, {F(sub_scalar), 2}},
    [CUMO_OP_MUL] = {{F(scalar_mul), 1}, {F(mul_scalar), 2}}, [CUMO_OP_DIV] = {{F(scalar_div), 1}, {F(div_scalar), 2}},
    [CUMO_OP_SEQUENCE] = {{F(sequence_of_scalars), 2 | 4}},
};

#define SCALAR_LOOPS .with_scalar = F(scalar_loops),
#undef DEFINE_SCALAR_LOOPS
