/* The exception class of each kind of engine error. */
#include "ruby/binding.h"

static VALUE classes[CUMO_ERROR_BUSY];

VALUE
cumo_rb_error_class(cumo_error_kind kind)
{
    return classes[kind];
}

void
cumo_rb_set_error_class(cumo_error_kind kind, VALUE klass)
{
    classes[kind] = klass;
}

void
cumo_rb_raise(const cumo_error *error)
{
    rb_raise(classes[error->kind], "%s", error->message);
}

static void
assign(cumo_error_kind kind, VALUE klass)
{
    classes[kind] = klass;
    rb_gc_register_address(&classes[kind]);
}

static void
define(cumo_error_kind kind, VALUE scope, const char *name)
{
    assign(kind, rb_define_class_under(scope, name, rb_eStandardError));
}

void
cumo_rb_init_errors(void)
{
    assign(CUMO_ERROR_ARGUMENT, rb_eArgError);
    assign(CUMO_ERROR_TYPE, rb_eTypeError);
    assign(CUMO_ERROR_INDEX, rb_eIndexError);
    assign(CUMO_ERROR_RANGE, rb_eRangeError);
    assign(CUMO_ERROR_ZERO_DIVISION, rb_eZeroDivError);
    assign(CUMO_ERROR_RUNTIME, rb_eRuntimeError);
    assign(CUMO_ERROR_LAYOUT, rb_eStandardError);
    assign(CUMO_ERROR_HOST_MEMORY, rb_eNoMemError);
    assign(CUMO_ERROR_LAPACK, rb_eRuntimeError); /* Until Cumo::Linalg is loaded. */
    define(CUMO_ERROR_SHAPE, cumo_rb_narray, "ShapeError");
    define(CUMO_ERROR_DIMENSION, cumo_rb_narray, "DimensionError");
    define(CUMO_ERROR_CAST, cumo_rb_narray, "CastError");
    define(CUMO_ERROR_OPERATION, cumo_rb_narray, "OperationError");
    define(CUMO_ERROR_VALUE, cumo_rb_narray, "ValueError");
    define(CUMO_ERROR_DEVICE_MEMORY, cumo_rb_cuda, "OutOfMemoryError");
    define(CUMO_ERROR_CUDA, cumo_rb_cuda, "RuntimeError");
    define(CUMO_ERROR_COMPILE, cumo_rb_cuda, "CompileError");
    define(CUMO_ERROR_CUBLAS, cumo_rb_cuda, "CublasError");
    define(CUMO_ERROR_CUDNN, cumo_rb_cuda, "CUDNNError");
    define(CUMO_ERROR_CUSOLVER, cumo_rb_cuda, "CusolverError");
    define(CUMO_ERROR_CUSPARSE, cumo_rb_cuda, "CusparseError");
    define(CUMO_ERROR_DISTRIBUTED, cumo_rb_module, "DistributedError");
    define(CUMO_ERROR_TRACE, cumo_rb_module, "TraceError");
}
