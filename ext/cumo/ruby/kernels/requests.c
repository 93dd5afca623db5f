/* The methods of Cumo::CUDA that backend/cuda_request.h lists. */
#include "ruby/kernels/requests.h"

#include <string.h>

#include "backend/cuda_request.h"
#include "base/settings.h"
#include "ruby/binding.h"

typedef enum { RUNTIME, DRIVER, NVRTC, COMPILER, OWNER_COUNT } method_owner;
typedef enum { NOTHING, NUMBER, PAIR, TEXT, BYTES } result_form;

#define ROW(owner, name, arguments, result) {#name, arguments, owner, result},
static const struct {
    const char *name, *arguments;
    method_owner owner;
    result_form result;
} rows[] = {CUMO_EACH_REQUEST(ROW)};

static VALUE error_classes[OWNER_COUNT];

static VALUE
copy_bytes(VALUE string)
{
    StringValue(string);
    VALUE copy = rb_str_new(RSTRING_PTR(string), RSTRING_LEN(string));
    RB_GC_GUARD(string);
    return copy;
}

static VALUE
copy_text(VALUE string)
{
    VALUE copy = copy_bytes(string);
    StringValueCStr(copy);
    return copy;
}

static VALUE
join_list(VALUE list, int64_t *count)
{
    VALUE joined = rb_str_new(NULL, 0);
    Check_Type(list, T_ARRAY);
    for (*count = 0; *count < RARRAY_LEN(list); ++*count) {
        rb_str_append(joined, copy_text(rb_ary_entry(list, *count)));
        rb_str_cat(joined, "", 1);
    }
    return joined;
}

/* Returns the String that holds the argument's bytes, if it has any.
 * That is a copy, since other threads run while CUDA reads it. */
static VALUE
convert(char letter, VALUE value, cumo_request_argument *argument)
{
    VALUE holder;
    switch (letter) {
    case 'i': argument->number = NUM2INT(value); return Qnil;
    case 'h':
        if (!RB_INTEGER_TYPE_P(value))
            rb_raise(rb_eTypeError, "a handle is an Integer, not %s", rb_obj_classname(value));
        argument->number = NUM2LL(value);
        return Qnil;
    case 'l': holder = join_list(value, &argument->number); break;
    case 's': holder = NIL_P(value) ? rb_str_new(NULL, 0) : copy_text(value); break;
    default: holder = copy_bytes(value);
    }
    argument->bytes = RSTRING_PTR(holder);
    argument->size = (size_t)RSTRING_LEN(holder);
    return holder;
}

typedef struct {
    cumo_request request;
    cumo_error refusal; /* Kept from the engine, since its exception's class depends on the method. */
} exchange;

static bool
serve(cumo_call *call, void *argument)
{
    exchange *job = argument;
    if (cumo_cuda_serve(call, &job->request)) return true;
    free(job->request.bytes.bytes);
    job->request.bytes = (cumo_blob){0};
    if (call->error.kind != CUMO_ERROR_CUDA) return false;
    job->refusal = call->error;
    call->error = (cumo_error){0};
    return true;
}

static VALUE
run(VALUE argument)
{
    exchange *job = (exchange *)argument;
    const cumo_request *request = &job->request;
    cumo_rb_run(serve, job);
    if (job->refusal.kind != CUMO_OK) {
        const char *name = rows[request->name].name;
        const char *message = job->refusal.message;
        VALUE klass = error_classes[rows[request->name].owner];
        if (strncmp(message, name, strlen(name)) == 0) rb_raise(klass, "%s", message);
        rb_raise(klass, "%s: %s", name, message);
    }
    switch (rows[request->name].result) {
    case NUMBER: return LL2NUM(request->numbers[0]);
    case PAIR: return rb_assoc_new(LL2NUM(request->numbers[0]), LL2NUM(request->numbers[1]));
    case TEXT: return rb_utf8_str_new_cstr(request->bytes.bytes);
    case BYTES: return request->bytes.bytes ? rb_str_new(request->bytes.bytes, (long)request->bytes.size) : Qnil;
    default: return Qnil;
    }
}

static VALUE
free_result(VALUE argument)
{
    free(((exchange *)argument)->request.bytes.bytes);
    return Qnil;
}

static VALUE
perform(cumo_request_name name, int argc, const VALUE *argv)
{
    const char *letters = rows[name].arguments;
    VALUE holders[CUMO_MAX_REQUEST_ARGUMENTS] = {0};
    exchange job = {.request.name = name};
    rb_check_arity(argc, (int)strlen(letters), (int)strlen(letters));
    for (int i = 0; i < argc; i++) holders[i] = convert(letters[i], argv[i], &job.request.arguments[i]);
    VALUE result = rb_ensure(run, (VALUE)&job, free_result, (VALUE)&job);
    for (int i = 0; i < argc; i++) RB_GC_GUARD(holders[i]);
    return result;
}

#define DEFINE_METHOD(owner, name, arguments, result)              \
    static VALUE perform_##name(int argc, VALUE *argv, VALUE self) \
    {                                                              \
        return perform(CUMO_REQUEST_##name, argc, argv);           \
    }
CUMO_EACH_REQUEST(DEFINE_METHOD)

static VALUE
dumps_source(VALUE self)
{
    return cumo_setting.dump_source_on_error ? Qtrue : Qfalse;
}

void
cumo_rb_init_requests(void)
{
#define METHOD(owner, name, arguments, result) perform_##name,
    static const cumo_rb_variadic methods[] = {CUMO_EACH_REQUEST(METHOD)};
    const VALUE owners[] = {
        [RUNTIME] = rb_define_module_under(cumo_rb_cuda, "Runtime"),
        [DRIVER] = rb_define_module_under(cumo_rb_cuda, "Driver"),
        [NVRTC] = rb_define_module_under(cumo_rb_cuda, "NVRTC"),
        [COMPILER] = rb_define_class_under(cumo_rb_cuda, "Compiler", rb_cObject),
    };
    for (int i = 0; i < OWNER_COUNT; i++) rb_gc_register_address(&error_classes[i]);
    error_classes[RUNTIME] = rb_define_class_under(cumo_rb_cuda, "RuntimeError", rb_eStandardError);
    error_classes[DRIVER] = rb_define_class_under(cumo_rb_cuda, "DriverError", rb_eStandardError);
    error_classes[NVRTC] = rb_define_class_under(cumo_rb_cuda, "NVRTCError", rb_eStandardError);
    error_classes[COMPILER] = error_classes[NVRTC];

    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (rows[i].owner == COMPILER) {
            rb_define_private_method(owners[COMPILER], rows[i].name, methods[i], -1);
        } else {
            rb_define_module_function(owners[rows[i].owner], rows[i].name, methods[i], -1);
        }
    }
    rb_define_private_method(rb_singleton_class(owners[NVRTC]), "dumps_source?", dumps_source, 0);
}
