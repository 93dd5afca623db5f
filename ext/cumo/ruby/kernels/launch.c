/* Cumo::CUDA::Launcher, on which every kernel that users write runs. sig/cumo/cuda/launcher.rbs describes it. */
#include "ops/launch.h"

#include <math.h>
#include <ruby/util.h>

#include "base/overlap.h"
#include "memory/pin.h"
#include "ops/apply.h"
#include "ops/write.h"
#include "ruby/compile/replay.h"
#include "ruby/compile/stand_in.h"
#include "ruby/kernels/launch_views.h"
#include "ruby/thread_number.h"
#include "runtime/flush.h"

static VALUE symbol_fills, symbol_strided;

static void
free_kernel(void *pointer)
{
    cumo_custom_kernel *kernel = pointer;
    for (int i = 0; i < CUMO_MAX_DEVICES; i++) {
        free(kernel->functions[i]);
        if (kernel->module_users[i]) --*kernel->module_users[i];
    }
    for (int i = 0; i < kernel->source.option_count; i++) ruby_xfree((void *)kernel->source.options[i]);
    ruby_xfree((void *)kernel->source.options);
    ruby_xfree((void *)kernel->source.text);
    ruby_xfree((void *)kernel->entry);
    ruby_xfree(kernel);
}

static const rb_data_type_t launcher_type = {
    .wrap_struct_name = "Cumo::CUDA::Launcher",
    .function = {.dfree = free_kernel},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED | RUBY_TYPED_FROZEN_SHAREABLE,
};

static const char *
copy_text(VALUE string)
{
    const char *copy = ruby_strdup(StringValueCStr(string));
    RB_GC_GUARD(string);
    return copy;
}

static VALUE
launcher_new(VALUE klass, VALUE source, VALUE entry, VALUE options)
{
    cumo_custom_kernel *kernel;
    VALUE self = TypedData_Make_Struct(klass, cumo_custom_kernel, &launcher_type, kernel);
    Check_Type(options, T_ARRAY);
    int count = RARRAY_LENINT(options);
    const char **texts = ALLOC_N(const char *, count);
    kernel->source.options = texts;
    for (int i = 0; i < count; i++) {
        texts[i] = copy_text(rb_ary_entry(options, i));
        kernel->source.option_count++;
    }
    kernel->source.text = copy_text(source);
    kernel->entry = copy_text(entry);
    return self;
}

typedef struct {
    cumo_custom_kernel *kernel;
    cumo_fault_site *sites;
    size_t count;
} site_list;

static bool
add_sites(cumo_call *call, void *given)
{
    const site_list *list = given;
    return cumo_fault_add_sites(call, list->sites, list->count, &list->kernel->first_site);
}

static cumo_error_kind
kind_of(VALUE error_class)
{
    for (cumo_error_kind kind = CUMO_ERROR_ARGUMENT; kind <= CUMO_ERROR_VALUE; kind++) {
        if (cumo_rb_error_class(kind) == error_class) return kind;
    }
    rb_raise(rb_eArgError, "a kernel cannot raise %+" PRIsVALUE, error_class);
}

/* The messages are copied, since a compaction may move a String while the call waits for the lock. */
static VALUE
launcher_with_sites(VALUE self, VALUE errors, VALUE messages)
{
    site_list list = {.kernel = rb_check_typeddata(self, &launcher_type)};
    Check_Type(errors, T_ARRAY);
    list.count = (size_t)RARRAY_LEN(errors);
    if (list.count == 0) return self;

    VALUE scratch;
    size_t length = (size_t)RSTRING_LEN(StringValue(messages));
    list.sites = ALLOCV(scratch, list.count * sizeof *list.sites + length + 1);
    char *text = memcpy(list.sites + list.count, RSTRING_PTR(messages), length);
    text[length] = '\0';
    for (size_t i = 0, start = 0; i < list.count; i++, start += strlen(text + start) + 1) {
        if (start > length) rb_raise(rb_eArgError, "each site needs a message");
        list.sites[i] = (cumo_fault_site){kind_of(rb_ary_entry(errors, (long)i)), text + start};
    }
    cumo_rb_start_numbering_threads();
    cumo_rb_run(add_sites, &list);
    ALLOCV_END(scratch);
    list.kernel->is_checked = true;
    return self;
}

static VALUE
launcher_with_sizes(VALUE self)
{
    ((cumo_custom_kernel *)rb_check_typeddata(self, &launcher_type))->takes_sizes = true;
    return self;
}

static VALUE
launcher_of_function(VALUE klass, VALUE handle, VALUE entry)
{
    cumo_custom_kernel *kernel;
    VALUE self = TypedData_Make_Struct(klass, cumo_custom_kernel, &launcher_type, kernel);
    kernel->handle = NUM2LL(handle);
    kernel->entry = copy_text(entry);
    return self;
}

typedef struct {
    cumo_custom_kernel *kernel;
    int architecture; /* 0 to load the kernel on the current device. */
    char signature[8 * CUMO_MAX_KERNEL_ARGUMENTS];
} build_job;

static bool
build(cumo_call *call, void *argument)
{
    build_job *job = argument;
    const char *signature = NULL;
    if (job->architecture != 0) {
        signature = cumo_cuda_check_source(call, &job->kernel->source, job->architecture);
    } else if (cumo_launch_is_possible(call)) {
        signature = cumo_cuda_prepare(call, call->device, job->kernel);
    }
    if (signature) snprintf(job->signature, sizeof job->signature, "%s", signature);
    return signature != NULL;
}

static VALUE
signature_for(VALUE self, int architecture)
{
    build_job job = {.kernel = rb_check_typeddata(self, &launcher_type), .architecture = architecture};
    if (architecture != 0 && !job.kernel->source.text) rb_raise(rb_eArgError, "a loaded function has no source");
    cumo_rb_run(build, &job);
    RB_GC_GUARD(self);
    return rb_usascii_str_new_cstr(job.signature);
}

static VALUE
launcher_load(VALUE self)
{
    return signature_for(self, 0);
}

static VALUE
launcher_compile(VALUE self, VALUE architecture)
{
    int number = NUM2INT(rb_Integer(architecture));
    if (number <= 0) rb_raise(rb_eArgError, "an architecture is a number such as 90, not %d", number);
    return signature_for(self, number);
}

static int64_t
to_count(VALUE number, const char *what)
{
    if (!RB_INTEGER_TYPE_P(number)) rb_raise(rb_eTypeError, "%s takes Integers, not %+" PRIsVALUE, what, number);
    int64_t count = NUM2LL(number);
    if (count < 0) rb_raise(rb_eArgError, "%s must not be negative, as %lld is", what, (long long)count);
    return count;
}

static void
read_extents(VALUE given, const char *what, int64_t extents[3])
{
    bool is_list = RB_TYPE_P(given, T_ARRAY);
    long count = is_list ? RARRAY_LEN(given) : 1;
    if (count < 1 || count > 3) rb_raise(rb_eArgError, "%s has 1 to 3 extents, not %ld", what, count);
    for (long i = 0; i < 3; i++) extents[i] = i < count ? to_count(is_list ? rb_ary_entry(given, i) : given, what) : 1;
}

typedef struct {
    VALUE array;    /* nil for a number. */
    VALUE stand_in; /* nil, or a dense copy that the kernel gets in the array's place. */
    cumo_kernel_use use;
    bool is_strided;
} argument;

typedef struct {
    argument arguments[CUMO_MAX_KERNEL_ARGUMENTS];
    union {
        cumo_launch_job job;
        char room[sizeof(cumo_launch_job) + CUMO_MAX_KERNEL_ARGUMENTS * sizeof(cumo_parameter)];
    };
} launch_request;

static bool
is_written(const argument *own)
{
    return own->use == CUMO_KERNEL_WRITES || own->use == CUMO_KERNEL_FILLS;
}

static cumo_dtype
unpacked(cumo_dtype dtype)
{
    return dtype == CUMO_BIT ? CUMO_UINT8 : dtype;
}

static bool
is_addressable(const cumo_array *array, bool is_strided)
{
    return (is_strided || array->layout->dense) && cumo_has_strides(array);
}

static cumo_array *
make_stand_in(cumo_call *call, void *given)
{
    const argument *own = given;
    cumo_array *array = cumo_launch_is_possible(call) ? cumo_rb_use_writable(call, own->array) : NULL;
    if (!array || !cumo_call_claim(call, &array->buffer->claim)) return NULL;
    if (array->buffer->storage) return cumo_copy(call, array, unpacked(array->dtype));
    return cumo_array_new(call, unpacked(array->dtype), cumo_layout_compact(call, array->layout));
}

/* The copy back is a call of its own: if it had to be run again, the kernel must not be. */
static void
give_stand_in(launch_request *request, int position)
{
    argument *own = &request->arguments[position];
    if (cumo_rb_repeats_elements(own->array)) {
        rb_raise(rb_eArgError,
                 "%s may write argument %d, which reaches an element twice. The kernel gets a copy of it, "
                 "so a write would be lost: dup it, or leave out the repeated index",
                 request->job.kernel->entry, position + 1);
    }
    own->stand_in = cumo_rb_make(make_stand_in, own);
    for (int i = 0; i < request->job.parameter_count; i++) {
        argument *other = &request->arguments[i];
        if (i == position || NIL_P(other->array)) continue;
        if (cumo_are_same_view(cumo_rb_array_of(own->array), cumo_rb_array_of(other->array)) && !other->is_strided) {
            other->stand_in = own->stand_in;
        } else if (is_written(other) && cumo_rb_share_elements(own->array, other->array)) {
            rb_raise(rb_eArgError,
                     "%s may write arguments %d and %d, which overlap. The first is not contiguous, "
                     "so the kernel gets a copy of it: dup one of them",
                     request->job.kernel->entry, position + 1, i + 1);
        }
    }
}

static bool
launch(cumo_call *call, void *given)
{
    launch_request *request = given;
    cumo_kernel_operand operands[CUMO_MAX_KERNEL_ARGUMENTS];
    if (!cumo_launch_is_possible(call)) return false;
    for (int i = 0; i < request->job.parameter_count; i++) {
        const argument *own = &request->arguments[i];
        operands[i] = (cumo_kernel_operand){NULL, own->use};
        if (NIL_P(own->array)) continue;
        bool reads = !is_written(own);
        cumo_array *array = reads ? cumo_rb_use(call, own->array) : cumo_rb_use_writable(call, own->array);
        if (array && !NIL_P(own->stand_in)) array = cumo_rb_use(call, own->stand_in);
        if (array && own->use != CUMO_KERNEL_TAKES && !is_addressable(array, own->is_strided)) {
            if (!reads) return cumo_fail(call, CUMO_ERROR_RUNTIME, "another thread changed an argument's shape");
            array = cumo_copy(call, array, unpacked(array->dtype));
        }
        if (!array) return false;
        operands[i].array = array;
    }
    return cumo_launch(call, &request->job, operands);
}

/* The kernel has run, so no interrupt may keep its results from their array. */
static bool
copy_back(cumo_call *call, void *given)
{
    const argument *own = given;
    call->is_committed = true;
    return cumo_store(call, cumo_rb_use_writable(call, own->array), cumo_rb_use(call, own->stand_in));
}

static bool
overflows(VALUE number, double converted)
{
    return isinf(converted) && !(RB_FLOAT_TYPE_P(number) && isinf(RFLOAT_VALUE(number)));
}

/* An array's elements wrap or become infinite, but a kernel would go on to compute with the wrong number. */
static bool
fits(VALUE number, cumo_scalar converted)
{
    switch (cumo_dtype_kind(converted.dtype)) {
    case CUMO_KIND_BIT: return true;
    case CUMO_KIND_SIGNED: return RTEST(rb_equal(number, LL2NUM(cumo_scalar_cast(converted, CUMO_INT64).as.int64)));
    case CUMO_KIND_UNSIGNED:
        return RTEST(rb_equal(number, ULL2NUM(cumo_scalar_cast(converted, CUMO_UINT64).as.uint64)));
    default: break;
    }
    cumo_dcomplex wide = cumo_scalar_cast(converted, CUMO_DCOMPLEX).as.dcomplex;
    if (!RB_TYPE_P(number, T_COMPLEX)) return !overflows(number, wide.re);
    return !overflows(rb_complex_real(number), wide.re) && !overflows(rb_complex_imag(number), wide.im);
}

static VALUE
launcher_fits(VALUE klass, VALUE number, VALUE type)
{
    return fits(number, cumo_rb_to_scalar(number, cumo_rb_to_dtype(type))) ? Qtrue : Qfalse;
}

static argument
read_argument(VALUE value, VALUE type, VALUE writes, cumo_parameter *parameter)
{
    argument own = {Qnil, Qnil, CUMO_KERNEL_READS, type == symbol_strided};
    if (NIL_P(type) || own.is_strided) {
        cumo_rb_layout(value);
        own.array = value;
        if (RTEST(writes)) own.use = writes == symbol_fills ? CUMO_KERNEL_FILLS : CUMO_KERNEL_WRITES;
        return own;
    }
    cumo_dtype dtype;
    if (!RB_TYPE_P(type, T_CLASS) || !cumo_rb_class_dtype(type, &dtype))
        rb_raise(rb_eTypeError, "%+" PRIsVALUE " is no numeric dtype", type);
    if (cumo_rb_is_stand_in(value)) {
        value = rb_funcall(value, rb_intern("parameter"), 1, type);
        if (cumo_rb_is_array(value)) return (argument){value, Qnil, .use = CUMO_KERNEL_TAKES};
    }
    cumo_scalar number = cumo_rb_to_scalar(value, dtype);
    if (!fits(value, number))
        rb_raise(rb_eRangeError, "%+" PRIsVALUE " does not fit in a kernel's %s parameter", value,
                 cumo_dtypes[dtype].name);
    *parameter = (cumo_parameter){number.as, .size = cumo_dtype_size(dtype)};
    return own;
}

static VALUE
launcher_launch(VALUE self, VALUE values, VALUE types, VALUE writes, VALUE grid, VALUE block, VALUE shared_bytes)
{
    launch_request request;
    Check_Type(values, T_ARRAY);
    Check_Type(types, T_ARRAY);
    Check_Type(writes, T_ARRAY);
    int count = RARRAY_LENINT(values);
    if (count > CUMO_MAX_KERNEL_ARGUMENTS)
        rb_raise(rb_eArgError, "a kernel takes at most %d arguments, not %d", CUMO_MAX_KERNEL_ARGUMENTS, count);
    request.job = (cumo_launch_job){.kernel = rb_check_typeddata(self, &launcher_type), .parameter_count = count};
    read_extents(grid, "grid", request.job.geometry.grid);
    read_extents(block, "block", request.job.geometry.block);
    request.job.geometry.shared_bytes = to_count(shared_bytes, "shared memory");

    argument *arguments = request.arguments;
    cumo_parameter *parameters = request.job.parameters;
    for (int i = 0; i < count; i++) {
        arguments[i] =
            read_argument(rb_ary_entry(values, i), rb_ary_entry(types, i), rb_ary_entry(writes, i), &parameters[i]);
    }
    for (int i = 0; i < count; i++) {
        const argument *own = &arguments[i];
        if (is_written(own) && NIL_P(own->stand_in) && !is_addressable(cumo_rb_array_of(own->array), own->is_strided)) {
            give_stand_in(&request, i);
        }
    }
    if (cumo_rb_tracing()) {
        /* A mistake in the source raises at the user's line, and not in the first run. */
        if (request.job.kernel->source.text) launcher_load(self);
        cumo_rb_keep_for_replay(self);
    }
    cumo_rb_run(launch, &request);
    bool has_run = request.job.geometry.grid[0] && request.job.geometry.grid[1] && request.job.geometry.grid[2];
    for (int i = 0; i < count; i++) {
        const argument *own = &arguments[i];
        bool has_values = has_run || own->use == CUMO_KERNEL_WRITES;
        if (is_written(own) && !NIL_P(own->stand_in) && has_values) cumo_rb_run(copy_back, &arguments[i]);
    }
    RB_GC_GUARD(self);
    return Qnil;
}

static bool
await_array(cumo_call *call, void *object)
{
    const cumo_array *array = cumo_rb_use(call, *(VALUE *)object);
    const cumo_storage *storage = array ? cumo_evaluate(call, array) : NULL;
    if (!storage) return false;
    int place = cumo_storage_device(storage);
    return place == CUMO_HOST || (cumo_wait_for(call, place) && cumo_fault_check(call, storage->depends_on));
}

static VALUE
launcher_await(VALUE klass, VALUE object)
{
    cumo_rb_layout(object);
    cumo_rb_run(await_array, &object);
    return Qnil;
}

void
cumo_rb_init_launch(void)
{
    symbol_fills = ID2SYM(rb_intern("fills"));
    symbol_strided = ID2SYM(rb_intern("strided"));
    VALUE launcher = rb_define_class_under(cumo_rb_cuda, "Launcher", rb_cObject);
    rb_undef_alloc_func(launcher);
    rb_define_singleton_method(launcher, "new", launcher_new, 3);
    rb_define_singleton_method(launcher, "of_function", launcher_of_function, 2);
    rb_define_singleton_method(launcher, "await", launcher_await, 1);
    rb_define_singleton_method(launcher, "fits?", launcher_fits, 2);
    cumo_rb_init_launch_views(launcher);
    rb_define_method(launcher, "with_sites", launcher_with_sites, 2);
    rb_define_method(launcher, "with_sizes", launcher_with_sizes, 0);
    rb_define_method(launcher, "load", launcher_load, 0);
    rb_define_method(launcher, "compile", launcher_compile, 1);
    rb_define_method(launcher, "launch", launcher_launch, 6);
    cumo_rb_make_private(cumo_rb_cuda, "Launcher");
}
