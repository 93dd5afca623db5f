/* Expands the op table into the loops of one dtype. The includer defines CUMO_DTYPE and its CUMO_KIND. */

#define CUMO_OP(id, ruby, signature, guard, ...)                                   \
    static void F(loop_##id)(void *result, const void *const *operands, int count) \
    {                                                                              \
        DECLARE_##signature;                                                       \
        CUMO_INDEPENDENT for (int i = 0; i < count; i++)                           \
        {                                                                          \
            FETCH_##signature;                                                     \
            __VA_ARGS__                                                            \
        }                                                                          \
    }
#define ON_OWN_KIND(...) results[i] = (__VA_ARGS__);
#include "kernel/table.h"
#undef ON_OWN_KIND
#undef CUMO_OP

CUMO_EACH_DTYPE(DEFINE_CAST_LOOP)

static void
F(widening_add)(void *result, const void *const *operands, int count)
{
    DECLARE_OP2(CUMO_PASTE(TOTAL_, CUMO_KIND), CUMO_PASTE(TOTAL_, CUMO_KIND), T);
    CUMO_INDEPENDENT for (int i = 0; i < count; i++) results[i] = CUMO_PASTE(PLUS_, CUMO_KIND)(xs[i], ys[i]);
}

#define ON_OWN_KIND(...) || true
#define CUMO_OP(id, ruby, signature, guard, ...) (false __VA_ARGS__) ? F(loop_##id) : NULL,
static const cumo_loop_table F(loops) = {.ops =
                                             {
#include "kernel/table.h"
                                             },
                                         .casts_to = {CUMO_EACH_DTYPE(NAME_CAST_LOOP)},
                                         .widening_add = F(widening_add),
#ifdef PRODUCT_LOOPS
                                         PRODUCT_LOOPS
#undef PRODUCT_LOOPS
#endif
#ifdef SCALAR_LOOPS
                                             SCALAR_LOOPS
#undef SCALAR_LOOPS
#endif
};
#undef ON_OWN_KIND
#undef CUMO_OP

#undef CUMO_DTYPE
#undef CUMO_KIND
