/* Where the engine meets arrays that are not its own: RObject, Struct and Numo's. */
#include "ruby/compile/stand_in.h"

VALUE cumo_rb_robject;
static ID id_import;

VALUE
cumo_rb_import(VALUE value)
{
    if (cumo_rb_is_masked(value)) rb_funcall(cumo_rb_masked_class, rb_intern("refuse"), 0);
    bool may_be_foreign = RB_TYPE_P(value, T_DATA) && !cumo_rb_is_array(value) && !cumo_rb_holds_objects(value) &&
                          !cumo_rb_is_list(value);
    return may_be_foreign ? rb_funcall(cumo_rb_narray, id_import, 1, value) : value;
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

void
cumo_rb_init_foreign(void)
{
    id_import = rb_intern("import");
    cumo_rb_robject = rb_define_class_under(cumo_rb_module, "RObject", cumo_rb_narray);
    rb_gc_register_address(&cumo_rb_robject);
    rb_define_alloc_func(rb_define_class_under(cumo_rb_module, "Struct", cumo_rb_narray),
                         rb_get_alloc_func(rb_cObject));
}
