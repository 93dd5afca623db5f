/* Choosing a device, and asking or changing where an array is. */
#include "ops/exchange/relocate.h"
#include "ruby/binding.h"
#include "ruby/scoped.h"

/* Device 0 stands for the CPU when there is no other, so that one program runs on both back ends. */
static int
to_device_number(VALUE number)
{
    if (!RB_INTEGER_TYPE_P(number)) rb_raise(rb_eTypeError, "a device is an Integer, not %+" PRIsVALUE, number);
    const cumo_backend *backend = cumo_rb_backend();
    long device = FIXNUM_P(number) ? FIX2LONG(number) : -1;
    if (device < 0 || (device >= backend->device_count && device > 0)) {
        rb_raise(cumo_rb_error_class(CUMO_ERROR_CUDA), "there is no device %" PRIsVALUE ": the %s back end has %d",
                 number, backend->name, backend->device_count);
    }
    return (int)device;
}

static VALUE
device_count(VALUE self)
{
    return INT2FIX(cumo_rb_backend()->device_count);
}

static VALUE
current_device(VALUE self)
{
    return INT2FIX(cumo_rb_current_device());
}

static VALUE
choose_device(VALUE self, VALUE number)
{
    cumo_rb_set_current_device(to_device_number(number));
    return Qnil;
}

static VALUE
on_device(VALUE self, VALUE number)
{
    return cumo_rb_yield_on_device(to_device_number(number));
}

typedef struct {
    VALUE array;
    int place;
} located;

static bool
find_place(cumo_call *call, void *arguments)
{
    located *subject = arguments;
    const cumo_array *array = cumo_rb_use(call, subject->array);
    if (!array || !cumo_array_place(call, array, &subject->place)) return false;
    if (subject->place == CUMO_TRACED)
        subject->place = cumo_backend_open(call)->device_count > 0 ? call->device : CUMO_HOST;
    return true;
}

static VALUE
device(VALUE self)
{
    if (cumo_rb_holds_objects(self)) return Qnil;
    cumo_rb_layout(self);
    located subject = {.array = self};
    cumo_rb_run(find_place, &subject);
    return subject.place == CUMO_HOST ? Qnil : INT2FIX(subject.place);
}

static cumo_array *
relocate(cumo_call *call, void *arguments)
{
    const located *wanted = arguments;
    cumo_array *array = cumo_rb_use(call, wanted->array);
    return array ? cumo_relocate(call, array, wanted->place) : NULL;
}

static VALUE
to_device(VALUE self, VALUE number)
{
    if (!cumo_rb_is_array(self)) {
        rb_raise(rb_eTypeError, "only an array of numbers can move to a device, not a %" PRIsVALUE, rb_obj_class(self));
    }
    located wanted = {self, to_device_number(number)};
    bool stays = device(self) == number || cumo_rb_backend()->device_count == 0 || cumo_rb_layout(self)->size == 0;
    return stays ? self : cumo_rb_make(relocate, &wanted);
}

void
cumo_rb_init_devices(void)
{
    VALUE runtime = rb_define_module_under(cumo_rb_cuda, "Runtime");
    rb_define_singleton_method(runtime, "cudaGetDeviceCount", device_count, 0);
    rb_define_singleton_method(runtime, "cudaGetDevice", current_device, 0);
    rb_define_singleton_method(runtime, "cudaSetDevice", choose_device, 1);
    rb_define_singleton_method(cumo_rb_define_private_module("DeviceScope"), "with", on_device, 1);

    rb_define_method(cumo_rb_narray, "device", device, 0);
    rb_define_method(cumo_rb_narray, "to_device", to_device, 1);
}
