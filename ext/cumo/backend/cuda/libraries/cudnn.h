/* cuDNN 9: the few declarations that are needed, so that building does not need it. Status 0 is success. */
#ifndef CUMO_CUDA_CUDNN_H
#define CUMO_CUDA_CUDNN_H
#include "backend/cuda/driver.h"
#include "backend/jobs/neural_job.h"

/* The one that is written is not const, but all are declared alike. */
#define CUMO_CUDNN_TENSOR(name) void *name##_descriptor, void *name

/* clang-format off */
#define CUMO_EACH_CUDNN_FUNCTION(X) \
    X(int, cudnnCreate, void **handle) \
    X(int, cudnnDestroy, void *handle) \
    X(int, cudnnSetStream, void *handle, CUstream stream) \
    X(int, cudnnOpsVersionCheck, void) \
    X(const char *, cudnnGetErrorString, int status) \
    X(int, cudnnBackendCreateDescriptor, int type, void **descriptor) \
    X(int, cudnnBackendDestroyDescriptor, void *descriptor) \
    X(int, cudnnBackendFinalize, void *descriptor) \
    X(int, cudnnBackendSetAttribute, void *descriptor, int name, int type, int64_t count, const void *values) \
    X(int, cudnnBackendGetAttribute, void *descriptor, int name, int type, int64_t room, int64_t *count, void *values) \
    X(int, cudnnBackendExecute, void *handle, void *plan, void *addresses) \
    X(int, cudnnCreateTensorDescriptor, void **descriptor) \
    X(int, cudnnSetTensorNdDescriptor, void *descriptor, int type, int rank, const int *shape, const int *strides) \
    X(int, cudnnCreatePoolingDescriptor, void **descriptor) \
    X(int, cudnnSetPoolingNdDescriptor, void *descriptor, int mode, int propagates_nan, int rank, const int *kernel, \
      const int *pad, const int *stride) \
    X(int, cudnnPoolingForward, void *handle, void *pooling, const void *alpha, CUMO_CUDNN_TENSOR(x), \
      const void *beta, CUMO_CUDNN_TENSOR(y)) \
    X(int, cudnnPoolingBackward, void *handle, void *pooling, const void *alpha, CUMO_CUDNN_TENSOR(y), \
      CUMO_CUDNN_TENSOR(gy), CUMO_CUDNN_TENSOR(x), const void *beta, CUMO_CUDNN_TENSOR(gx))
/* clang-format on */

typedef struct {
#define CUMO_CUDNN_POINTER(result, name, ...) result (*(name))(__VA_ARGS__);
    CUMO_EACH_CUDNN_FUNCTION(CUMO_CUDNN_POINTER)
} cumo_cudnn_functions;

extern cumo_cudnn_functions cumo_cudnn;

/* A handle serves one thread at a time. The first is for use under the engine lock. The second is for
 * choosing algorithms, which leaves that lock and so needs another. Both work on the device's stream. */
void *cumo_cudnn_handle(cumo_call *call, int place);
void *cumo_cudnn_planning_handle(cumo_call *call, int place);

bool cumo_cudnn_check(int status, const char *function, cumo_error *error);

/* Calls cuDNN. False, with the error filled in, if that fails. */
#define CUMO_CUDNN(error, function, ...) cumo_cudnn_check(cumo_cudnn.function(__VA_ARGS__), #function, error)

int cumo_cudnn_type(cumo_dtype dtype);

/* A one or a zero, of the type that scales tensors of this dtype. */
const void *cumo_cudnn_factor(cumo_dtype dtype, bool is_one);

/* The windows as cuDNN takes them: with two spatial axes or three. */
typedef struct {
    int64_t rank;
    int64_t kernel[CUMO_SPATIAL_AXES], stride[CUMO_SPATIAL_AXES], pad[CUMO_SPATIAL_AXES];
} cumo_cudnn_window;

typedef struct {
    int64_t rank;
    int64_t extents[2 + CUMO_SPATIAL_AXES], strides[2 + CUMO_SPATIAL_AXES];
} cumo_cudnn_layout;

cumo_cudnn_window cumo_cudnn_window_of(const cumo_windows *windows);
cumo_cudnn_layout cumo_cudnn_layout_of(const cumo_windows *windows, cumo_tensor tensor);

#endif
