/* NMath, which picks a dtype from its arguments, and each inexact dtype's own Math module. */
#include "ruby/binding.h"

static VALUE math_modules[CUMO_DTYPE_COUNT];

static cumo_dtype
dtype_for(VALUE module, int argc, const VALUE *argv)
{
    for (int dtype = CUMO_HFLOAT; dtype < CUMO_DTYPE_COUNT; dtype++) {
        if (module == math_modules[dtype]) return dtype;
    }
    cumo_dtype dtype = CUMO_BIT;
    for (int i = 0; i < argc; i++) {
        /* Unlike in arithmetic, a Float counts as a DFloat here. */
        cumo_dtype own = cumo_rb_is_array(argv[i]) ? cumo_rb_handle_of(argv[i])->dtype
                                                   : cumo_rb_infer_dtype(rb_ary_new_from_args(1, argv[i]));
        if (own == CUMO_BIT || own == CUMO_DTYPE_COUNT)
            rb_raise(rb_eTypeError, "NMath takes no %" PRIsVALUE, rb_obj_class(argv[i]));
        dtype = cumo_promote(dtype, own);
    }
    return cumo_dtype_is_inexact(dtype) ? dtype : CUMO_DFLOAT;
}

static VALUE
apply_function(cumo_op op, int argc, const VALUE *argv, VALUE module)
{
    rb_check_arity(argc, cumo_op_arity(op), cumo_op_arity(op));
    VALUE operands[CUMO_MAX_ARITY];
    for (int i = 0; i < argc; i++) operands[i] = cumo_rb_import(argv[i]);
    return cumo_rb_apply(op, dtype_for(module, argc, operands), operands, true);
}

#define CUMO_OP(id, ...)                                            \
    static VALUE function_##id(int argc, VALUE *argv, VALUE module) \
    {                                                               \
        return apply_function(CUMO_OP_##id, argc, argv, module);    \
    }
#include "kernel/table.h"
#undef CUMO_OP

static VALUE
split_exponent(VALUE module, VALUE x)
{
    x = cumo_rb_import(x);
    cumo_dtype dtype = dtype_for(module, 1, &x);
    VALUE exponent = cumo_rb_apply(CUMO_OP_EXPONENT, dtype, &x, false);
    return rb_assoc_new(cumo_rb_apply(CUMO_OP_MANTISSA, dtype, &x, true), exponent);
}

static void
define_functions(VALUE module, cumo_dtype dtype)
{
    static const cumo_rb_variadic functions[CUMO_OP_COUNT] = {
#define CUMO_OP(id, ...) function_##id,
#include "kernel/table.h"
#undef CUMO_OP
    };
    for (int op = 0; op < CUMO_OP_COUNT; op++) {
        if (cumo_ops[op].exposure != CUMO_EXPOSE_MATH || !cumo_op_supports(op, dtype)) continue;
        rb_define_singleton_method(module, cumo_ops[op].method, functions[op], -1);
    }
    if (cumo_op_supports(CUMO_OP_MANTISSA, dtype)) rb_define_singleton_method(module, "frexp", split_exponent, 1);
}

void
cumo_rb_init_math(void)
{
    define_functions(rb_define_module_under(cumo_rb_module, "NMath"), CUMO_DFLOAT);
    for (int dtype = CUMO_HFLOAT; dtype < CUMO_DTYPE_COUNT; dtype++) {
        math_modules[dtype] = rb_define_module_under(cumo_rb_classes[dtype], "Math");
        rb_gc_register_address(&math_modules[dtype]);
        define_functions(math_modules[dtype], dtype);
    }
}
