/* The module, the dtypes' classes and their constants. */
#include <float.h>

#include "base/settings.h"
#include "ruby/binding.h"
#include "ruby/compile/stand_in.h"

VALUE cumo_rb_module, cumo_rb_cuda, cumo_rb_narray, cumo_rb_classes[CUMO_DTYPE_COUNT];

bool
cumo_rb_class_dtype(VALUE klass, cumo_dtype *dtype)
{
    for (; RB_TYPE_P(klass, T_CLASS) && klass != cumo_rb_narray; klass = rb_class_superclass(klass)) {
        for (int i = 0; i < CUMO_DTYPE_COUNT; i++) {
            if (klass != cumo_rb_classes[i]) continue;
            *dtype = (cumo_dtype)i;
            return true;
        }
    }
    return false;
}

void
cumo_rb_make_private(VALUE owner, const char *constant)
{
    rb_funcall(owner, rb_intern("private_constant"), 1, ID2SYM(rb_intern(constant)));
}

VALUE
cumo_rb_define_private_module(const char *name)
{
    VALUE module = rb_define_module_under(cumo_rb_module, name);
    cumo_rb_make_private(cumo_rb_module, name);
    return module;
}

void
cumo_rb_define_for_kinds(unsigned kinds, const char *name, cumo_rb_variadic function)
{
    for (int i = 0; i < CUMO_DTYPE_COUNT; i++) {
        if (kinds >> cumo_dtype_kind(i) & 1) rb_define_method(cumo_rb_classes[i], name, function, -1);
    }
}

static VALUE
allocate(VALUE klass)
{
    cumo_dtype dtype;
    if (!cumo_rb_class_dtype(klass, &dtype)) {
        rb_raise(rb_eTypeError, "%" PRIsVALUE " has no dtype: use a class such as Cumo::DFloat", klass);
    }
    return cumo_rb_allocate(klass, dtype);
}

static VALUE
upcast_table(cumo_dtype dtype)
{
    VALUE table = rb_hash_new();
    rb_hash_aset(table, rb_cArray, cumo_rb_classes[dtype]);
    rb_hash_aset(table, rb_cInteger, cumo_rb_classes[dtype]);
    rb_hash_aset(table, rb_cFloat, cumo_rb_classes[cumo_promote_number(dtype, CUMO_KIND_FLOAT)]);
    rb_hash_aset(table, rb_cComplex, cumo_rb_classes[cumo_promote_number(dtype, CUMO_KIND_COMPLEX)]);
    for (int other = 0; other < CUMO_DTYPE_COUNT; other++) {
        rb_hash_aset(table, cumo_rb_classes[other], cumo_rb_classes[cumo_promote(dtype, other)]);
    }
    if (dtype != CUMO_BIT) rb_hash_aset(table, cumo_rb_robject, cumo_rb_robject);
    return rb_obj_freeze(table);
}

static const struct {
    double min, max, epsilon;
} float_limits[CUMO_DTYPE_COUNT] = {
    [CUMO_HFLOAT] = {0x1p-14, 0x1.FFCp15, 0x1p-10},
    [CUMO_BFLOAT] = {0x1p-126, 0x1.FEp127, 0x1p-7},
    [CUMO_SFLOAT] = {FLT_MIN, FLT_MAX, FLT_EPSILON},
    [CUMO_DFLOAT] = {DBL_MIN, DBL_MAX, DBL_EPSILON},
};

static void
define_constants(cumo_dtype dtype)
{
    VALUE klass = cumo_rb_classes[dtype];
    VALUE size = SIZET2NUM(cumo_dtype_size(dtype));
    rb_define_const(klass, "UPCAST", upcast_table(dtype));
    rb_define_const(klass, "ELEMENT_BIT_SIZE", INT2FIX(cumo_dtypes[dtype].stored_bits));
    rb_define_const(klass, "ELEMENT_BYTE_SIZE", dtype == CUMO_BIT ? DBL2NUM(0.125) : size);
    rb_define_const(klass, "CONTIGUOUS_STRIDE", size);
    if (cumo_dtype_is_integer(dtype)) {
        rb_define_const(klass, "MIN", cumo_rb_from_scalar(cumo_scalar_lowest(dtype)));
        rb_define_const(klass, "MAX", cumo_rb_from_scalar(cumo_scalar_highest(dtype)));
    } else if (cumo_dtype_is_inexact(dtype)) {
        cumo_dtype part = cumo_dtype_part(dtype);
        rb_define_const(klass, "MIN", DBL2NUM(float_limits[part].min));
        rb_define_const(klass, "MAX", DBL2NUM(float_limits[part].max));
        rb_define_const(klass, "EPSILON", DBL2NUM(float_limits[part].epsilon));
    }
}

static void
keep(VALUE *variable, VALUE value)
{
    *variable = value;
    rb_gc_register_address(variable);
}

static bool
read_switch(const char *name, bool preset)
{
    VALUE rule = rb_path2class("Cumo::Switch");
    return RTEST(rb_funcall(rule, rb_intern("read"), 2, rb_str_new_cstr(name), preset ? Qtrue : Qfalse));
}

/* Ruby 3.1 forgets what an autoload has defined so far if it is registered again. Here no thread can come between the
 * test and the call, and no lock is needed, which neither a Ractor nor a signal's handler could take. */
static VALUE
autoload_once(VALUE module, VALUE name, VALUE path)
{
    return rb_const_defined_at(module, rb_to_id(name)) ? Qnil
                                                       : rb_funcall(module, rb_intern("autoload"), 2, name, path);
}

RUBY_FUNC_EXPORTED void
Init_cumo(void)
{
    rb_ext_ractor_safe(true);
    cumo_error error = {0};
    if (!cumo_settings_load(read_switch, &error)) rb_raise(rb_eArgError, "%s", error.message);

    keep(&cumo_rb_module, rb_define_module("Cumo"));
    rb_define_private_method(rb_singleton_class(cumo_rb_module), "autoload_once", autoload_once, 2);
    keep(&cumo_rb_cuda, rb_define_module_under(cumo_rb_module, "CUDA"));
    keep(&cumo_rb_narray, rb_define_class_under(cumo_rb_module, "NArray", rb_cObject));
    rb_define_alloc_func(cumo_rb_narray, allocate);
    for (int i = 0; i < CUMO_DTYPE_COUNT; i++) {
        keep(&cumo_rb_classes[i], rb_define_class_under(cumo_rb_module, cumo_dtypes[i].name, cumo_rb_narray));
    }
    cumo_rb_init_foreign();
    for (int i = 0; i < CUMO_DTYPE_COUNT; i++) define_constants(i);

    cumo_rb_init_errors();
    cumo_rb_init_engine();
    cumo_rb_init_runtime();
    cumo_rb_init_devices();
    cumo_rb_init_narray();
    cumo_rb_init_convert();
    cumo_rb_init_literal();
    cumo_rb_init_binary();
    cumo_rb_init_views();
    cumo_rb_init_iteration();
    cumo_rb_init_index();
    cumo_rb_init_elementwise();
    cumo_rb_init_math();
    cumo_rb_init_reductions();
    cumo_rb_init_generators();
    cumo_rb_init_objects();
    cumo_rb_init_join();
    cumo_rb_init_bincount();
    cumo_rb_init_profiler();
    cumo_rb_init_replay();
    cumo_rb_init_linalg();
    cumo_rb_init_neural();
    cumo_rb_init_sparse();
    cumo_rb_init_launch();
    cumo_rb_init_random();
    cumo_rb_init_function();
    cumo_rb_init_stand_in();
    cumo_rb_init_exchange();
    cumo_rb_init_arrow();
    cumo_rb_init_feed();
    cumo_rb_init_files();
    cumo_rb_init_distributed();
}
