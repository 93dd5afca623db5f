/* Cumo::DLPack, which owns a managed tensor until a consumer takes it, and the conversions to and from arrays. */
#include <inttypes.h>
#include <stdlib.h>

#include "backend/backend.h"
#include "ruby/exchange/dlpack_abi.h"
#include "ruby/exchange/exchange.h"
#include "ruby/scoped.h"

#define PER_THREAD_STREAM 2
#define LOWEST_ADDRESS 4096

typedef struct {
    cumo_lender lender;
    void *managed;
    bool is_versioned;
} owned_tensor;

typedef struct {
    cumo_export export;
    union {
        dlpack_versioned versioned;
        dlpack_legacy legacy;
    };
} exported_tensor;

static VALUE capsule_class;

static void
delete_tensor(cumo_lender *lender)
{
    owned_tensor owned = *(owned_tensor *)lender;
    dlpack_versioned *versioned = owned.managed;
    dlpack_legacy *legacy = owned.managed;
    free(lender);
    if (!owned.managed) return;
    if (owned.is_versioned && versioned->deleter) versioned->deleter(versioned);
    if (!owned.is_versioned && legacy->deleter) legacy->deleter(legacy);
}

/* A deleter may run any code, which the collector must not. */
static void
queue_deletion(void *owned)
{
    cumo_inbox_post(&cumo_idle_lenders, &((owned_tensor *)owned)->lender.letter);
}

static const rb_data_type_t capsule_type = {
    .wrap_struct_name = "Cumo::DLPack",
    .function = {.dfree = queue_deletion},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED,
};

/* Still without its tensor, so that this has an owner from the moment it exists. */
static VALUE
new_capsule(VALUE klass, VALUE versioned)
{
    if (versioned != Qtrue && versioned != Qfalse)
        rb_raise(rb_eTypeError, "versioned must be true or false, not %+" PRIsVALUE, versioned);
    VALUE capsule = TypedData_Wrap_Struct(klass, &capsule_type, NULL);
    owned_tensor *owned = malloc(sizeof *owned);
    if (!owned) rb_memerror();
    *owned = (owned_tensor){{.place = CUMO_HOST, .release = delete_tensor}, NULL, versioned == Qtrue};
    RTYPEDDATA_DATA(capsule) = owned;
    return capsule;
}

static owned_tensor *
owned_by(VALUE capsule)
{
    owned_tensor *owned = rb_check_typeddata(capsule, &capsule_type);
    if (!owned) rb_raise(rb_eRuntimeError, "the DLPack tensor has already been consumed or closed");
    return owned;
}

static owned_tensor *
take_from(VALUE capsule)
{
    owned_tensor *owned = owned_by(capsule);
    RTYPEDDATA_DATA(capsule) = NULL;
    return owned;
}

static VALUE
capsule_own(VALUE klass, VALUE address, VALUE versioned)
{
    intptr_t managed = NUM2LL(address);
    if (managed < LOWEST_ADDRESS || managed % (intptr_t)sizeof(void *) != 0)
        rb_raise(rb_eArgError, "%" PRIdPTR " is not the address of a DLPack tensor", managed);
    VALUE capsule = new_capsule(klass, versioned);
    owned_by(capsule)->managed = (void *)managed;
    return capsule;
}

static VALUE
capsule_address(VALUE self)
{
    return ULL2NUM((uintptr_t)owned_by(self)->managed);
}

static VALUE
capsule_is_versioned(VALUE self)
{
    return owned_by(self)->is_versioned ? Qtrue : Qfalse;
}

static VALUE
capsule_is_closed(VALUE self)
{
    return rb_check_typeddata(self, &capsule_type) ? Qfalse : Qtrue;
}

static VALUE
capsule_consume(VALUE self)
{
    VALUE address = capsule_address(self);
    free(take_from(self));
    return address;
}

static VALUE
capsule_close(VALUE self)
{
    if (!RTEST(capsule_is_closed(self))) delete_tensor(&take_from(self)->lender);
    return Qnil;
}

static intptr_t
to_stream(VALUE stream)
{
    if (NIL_P(stream)) return CUMO_DEFAULT_STREAM;
    if (!RB_INTEGER_TYPE_P(stream))
        rb_raise(rb_eTypeError, "stream must be an Integer or nil, not %+" PRIsVALUE, stream);
    intptr_t handle = NUM2LL(stream);
    if (handle < CUMO_NO_STREAM || (handle > PER_THREAD_STREAM && handle < LOWEST_ADDRESS))
        rb_raise(rb_eArgError, "%" PRIdPTR " is not the handle of a CUDA stream", handle);
    return handle == 0 ? CUMO_DEFAULT_STREAM : handle;
}

static cumo_side
to_side(VALUE device)
{
    if (NIL_P(device)) return CUMO_ON_EITHER;
    if (device == ID2SYM(rb_intern("cpu"))) return CUMO_ON_HOST;
    if (device == ID2SYM(rb_intern("cuda"))) return CUMO_ON_DEVICE;
    rb_raise(rb_eArgError, "device must be :cpu, :cuda or nil, not %+" PRIsVALUE, device);
}

static dlpack_dtype
describe_dtype(cumo_dtype dtype)
{
    static const uint8_t codes[CUMO_KIND_COUNT] = {[CUMO_KIND_BIT] = DLPACK_BOOL,
                                                   [CUMO_KIND_SIGNED] = DLPACK_INT,
                                                   [CUMO_KIND_UNSIGNED] = DLPACK_UINT,
                                                   [CUMO_KIND_FLOAT] = DLPACK_FLOAT,
                                                   [CUMO_KIND_COMPLEX] = DLPACK_COMPLEX};
    uint8_t code = dtype == CUMO_BFLOAT ? DLPACK_BFLOAT : codes[cumo_dtype_kind(dtype)];
    return (dlpack_dtype){code, (uint8_t)(8 * cumo_dtype_size(dtype)), 1};
}

static dlpack_device
describe_place(int place)
{
    return place == CUMO_HOST ? (dlpack_device){DLPACK_CPU, 0} : (dlpack_device){DLPACK_CUDA, place};
}

static void
release_versioned(dlpack_versioned *managed)
{
    cumo_export_release(managed->context);
}

static void
release_legacy(dlpack_legacy *managed)
{
    cumo_export_release(managed->context);
}

static void
require_numeric(VALUE array)
{
    if (!cumo_rb_is_array(array)) rb_raise(rb_eTypeError, "DLPack has no dtype for %" PRIsVALUE, rb_obj_class(array));
}

static VALUE
export_dlpack(VALUE self, VALUE stream, VALUE device, VALUE copy, VALUE versioned)
{
    require_numeric(self);
    VALUE capsule = new_capsule(capsule_class, versioned);
    owned_tensor *owned = owned_by(capsule);
    cumo_export_terms terms = {.side = to_side(device),
                               .copying = cumo_rb_to_copying(copy),
                               .other_stream = to_stream(stream),
                               .bytes = sizeof(exported_tensor)};
    if (cumo_rb_is_frozen(self)) {
        terms.is_readonly = owned->is_versioned;
        if (!owned->is_versioned) terms.obstacle = "it is frozen, and a legacy tensor cannot be marked as read-only";
    }
    cumo_export *export = cumo_rb_export(self, &terms);
    exported_tensor *exported = (exported_tensor *)export;
    dlpack_tensor tensor = {.data = export->data,
                            .device = describe_place(export->place),
                            .ndim = export->shape.rank,
                            .dtype = describe_dtype(export->dtype),
                            .shape = export->shape.extents,
                            .strides = export->strides};
    uint64_t flags = terms.is_readonly ? DLPACK_READ_ONLY : 0;
    if (export->is_copy) flags = DLPACK_IS_COPIED;
    if (owned->is_versioned) {
        exported->versioned = (dlpack_versioned){DLPACK_MAJOR, DLPACK_MINOR, export, release_versioned, flags, tensor};
    } else {
        exported->legacy = (dlpack_legacy){tensor, export, release_legacy};
    }
    owned->managed = &exported->versioned;
    return capsule;
}

static cumo_dtype
read_dtype(dlpack_dtype given)
{
    for (cumo_dtype dtype = 0; dtype < CUMO_DTYPE_COUNT; dtype++) {
        dlpack_dtype own = describe_dtype(dtype);
        if (given.code == own.code && given.bits == own.bits && given.lanes == own.lanes) return dtype;
    }
    rb_raise(rb_eTypeError, "Cumo has no dtype for DLPack's type code %d with bits %d and lanes %d", given.code,
             given.bits, given.lanes);
}

static void
read_device(dlpack_device device, cumo_import *import)
{
    import->is_on_device = device.type == DLPACK_CUDA || device.type == DLPACK_CUDA_MANAGED;
    import->device = device.id;
    if (!import->is_on_device && device.type != DLPACK_CPU && device.type != DLPACK_CUDA_HOST)
        rb_raise(rb_eArgError, "DLPack's device type %d is neither the CPU nor CUDA", device.type);
}

static void
read_tensor(const owned_tensor *owned, cumo_import *import)
{
    const dlpack_versioned *versioned = owned->managed;
    if (owned->is_versioned && versioned->major != DLPACK_MAJOR) {
        rb_raise(
            rb_eArgError,
            "the tensor is of DLPack %u.%u, and Cumo reads version %d. For a DLManagedTensor, pass versioned: false",
            versioned->major, versioned->minor, DLPACK_MAJOR);
    }
    const dlpack_tensor *tensor = owned->is_versioned ? &versioned->tensor : &((dlpack_legacy *)owned->managed)->tensor;
    read_device(tensor->device, import);
    import->dtype = read_dtype(tensor->dtype);
    import->is_readonly = owned->is_versioned && versioned->flags & DLPACK_READ_ONLY;
    import->data = tensor->data ? (char *)((uintptr_t)tensor->data + tensor->byte_offset) : NULL;
    import->has_strides = tensor->strides != NULL;
    if (tensor->ndim < 0 || tensor->ndim > CUMO_MAX_RANK)
        rb_raise(rb_eArgError, "the tensor has %d dimensions, where the limit is %d", tensor->ndim, CUMO_MAX_RANK);
    if (tensor->ndim > 0 && !tensor->shape) rb_raise(rb_eArgError, "the tensor's shape is NULL");

    import->shape.rank = tensor->ndim;
    int64_t size = (int64_t)cumo_dtype_size(import->dtype);
    for (int i = 0; i < tensor->ndim; i++) {
        import->shape.extents[i] = tensor->shape[i];
        if (import->has_strides && __builtin_mul_overflow(tensor->strides[i], size, &import->strides[i]))
            import->strides[i] = INT64_MAX;
    }
}

typedef struct {
    VALUE capsule;
    cumo_import import;
} import_job;

static VALUE
run_import(VALUE job)
{
    return cumo_rb_import_memory(&((import_job *)job)->import);
}

static VALUE
put_back(VALUE argument)
{
    const import_job *job = (import_job *)argument;
    RTYPEDDATA_DATA(job->capsule) = job->import.lender;
    return Qnil;
}

/* The tensor leaves the capsule first, so that no other thread consumes it too, and returns if it is refused. */
static VALUE
capsule_import(VALUE self, VALUE stream, VALUE copy)
{
    import_job job = {self, {.stream = to_stream(stream), .copying = cumo_rb_to_copying(copy)}};
    read_tensor(owned_by(self), &job.import);
    job.import.lender = &take_from(self)->lender;
    VALUE array = rb_ensure(run_import, (VALUE)&job, put_back, (VALUE)&job);
    capsule_close(self);
    return array;
}

typedef struct {
    VALUE array;
    int place;
    intptr_t stream;
} question;

static bool
ask_place(cumo_call *call, void *argument)
{
    question *q = argument;
    return cumo_export_place(call, cumo_rb_use(call, q->array), CUMO_ON_EITHER, &q->place);
}

static VALUE
array_dlpack_device(VALUE self)
{
    question q = {.array = self};
    require_numeric(self);
    cumo_rb_run(ask_place, &q);
    dlpack_device device = describe_place(q.place);
    return rb_assoc_new(INT2FIX(device.type), INT2FIX(device.id));
}

static bool
ask_stream(cumo_call *call, void *argument)
{
    question *q = argument;
    const cumo_backend *backend = cumo_backend_open(call);
    if (!backend) return false;
    if (q->place < 0 || (q->place > 0 && q->place >= backend->device_count)) {
        return cumo_fail(call, CUMO_ERROR_CUDA, "there is no device %d: the %s back end has %d", q->place,
                         backend->name, backend->device_count);
    }
    return backend->stream(call, q->place, &(cumo_stream_job){CUMO_STREAM_IDENTIFY, .own = &q->stream});
}

static VALUE
own_stream(int argc, VALUE *argv, VALUE klass)
{
    question q = {.place = rb_check_arity(argc, 0, 1) == 1 ? NUM2INT(argv[0]) : cumo_rb_current_device()};
    cumo_rb_run(ask_stream, &q);
    return q.stream == CUMO_NO_STREAM ? Qnil : LL2NUM(q.stream);
}

void
cumo_rb_init_dlpack(void)
{
    capsule_class = rb_define_class_under(cumo_rb_module, "DLPack", rb_cObject);
    rb_gc_register_address(&capsule_class);
    rb_undef_alloc_func(capsule_class);
    rb_define_private_method(rb_singleton_class(capsule_class), "own", capsule_own, 2);
    rb_define_singleton_method(capsule_class, "stream", own_stream, -1);
    rb_define_method(capsule_class, "address", capsule_address, 0);
    rb_define_method(capsule_class, "versioned?", capsule_is_versioned, 0);
    rb_define_method(capsule_class, "consume", capsule_consume, 0);
    rb_define_method(capsule_class, "close", capsule_close, 0);
    rb_define_method(capsule_class, "closed?", capsule_is_closed, 0);
    rb_define_private_method(capsule_class, "import", capsule_import, 2);
    rb_define_private_method(cumo_rb_narray, "export_dlpack", export_dlpack, 4);
    rb_define_method(cumo_rb_narray, "dlpack_device", array_dlpack_device, 0);
}
