/* Where the engine meets arrays that are not its own: RObject and Struct, which lib/ implements, and Numo's. */
#include "ruby/binding.h"

VALUE cumo_rb_robject;
static ID id_import;

VALUE
cumo_rb_import(VALUE value)
{
    bool may_be_foreign = RB_TYPE_P(value, T_DATA) && !cumo_rb_is_array(value) && !cumo_rb_is_list(value);
    return may_be_foreign ? rb_funcall(cumo_rb_narray, id_import, 1, value) : value;
}

bool
cumo_rb_holds_objects(VALUE value)
{
    return RB_TYPE_P(value, T_OBJECT) && rb_obj_is_kind_of(value, cumo_rb_robject);
}

VALUE
cumo_rb_resend_as_objects(VALUE self, const char *method, int argc, const VALUE *argv)
{
    int keywords = rb_keyword_given_p();
    VALUE objects = rb_funcall(cumo_rb_robject, rb_intern("cast"), 1, self);
    ID name = rb_intern(method);
    if (!rb_respond_to(objects, name))
        rb_raise(rb_eTypeError, "the operands combine as Cumo::RObject, which has no %s", method);
    return rb_funcallv_kw(objects, name, argc, argv, keywords);
}

VALUE
cumo_rb_from_objects(VALUE objects, cumo_dtype dtype)
{
    VALUE extents = rb_funcall(objects, rb_intern("shape"), 0);
    VALUE array = rb_class_new_instance(1, &extents, cumo_rb_classes[dtype]);
    VALUE elements = rb_convert_type(rb_funcall(rb_funcall(objects, rb_intern("flatten"), 0), rb_intern("to_a"), 0),
                                     T_ARRAY, "Array", "to_a");
    for (long i = 0; i < RARRAY_LEN(elements); i++) {
        VALUE element = RARRAY_AREF(elements, i);
        if (!cumo_rb_is_list(element) && !rb_obj_is_kind_of(element, cumo_rb_narray)) continue;
        rb_raise(rb_eTypeError, "cannot convert %" PRIsVALUE " to an element of Cumo::%s", rb_obj_class(element),
                 cumo_dtypes[dtype].name);
    }
    cumo_rb_store(rb_funcall(array, rb_intern("flatten"), 0), elements);
    return array;
}

static VALUE
define_plain_class(const char *name)
{
    VALUE klass = rb_define_class_under(cumo_rb_module, name, cumo_rb_narray);
    rb_define_alloc_func(klass, rb_get_alloc_func(rb_cObject));
    return klass;
}

void
cumo_rb_init_foreign(void)
{
    id_import = rb_intern("import");
    cumo_rb_robject = define_plain_class("RObject");
    rb_gc_register_address(&cumo_rb_robject);
    define_plain_class("Struct");
}
