#include "backend/cuda/libraries/cudnn.h"

#include "backend/cuda/libraries/handle.h"
#include "backend/cuda/library.h"

#define MAJOR_VERSION 9

enum { DATA_FLOAT = 0, DATA_DOUBLE = 1, DATA_HALF = 2, DATA_BFLOAT16 = 9 };
enum { STATUS_DEVICE_ALLOCATION_FAILED = 4004 };

cumo_cudnn_functions cumo_cudnn;

bool
cumo_cudnn_check(int status, const char *function, cumo_error *error)
{
    return status == 0 ||
           cumo_error_fail(error,
                           status == STATUS_DEVICE_ALLOCATION_FAILED ? CUMO_ERROR_DEVICE_MEMORY : CUMO_ERROR_CUDNN,
                           "%s failed: %s", function, cumo_cudnn.cudnnGetErrorString(status));
}

static bool
bind_library(cumo_error *error)
{
#define SYMBOL(result, name, ...) {#name, &cumo_cudnn.name},
    const cumo_symbol symbols[] = {CUMO_EACH_CUDNN_FUNCTION(SYMBOL)};
    cumo_error cause = {0};
    void *library = cumo_library_open("cudnn", MAJOR_VERSION, MAJOR_VERSION, "cuDNN", &cause);
    if (!cumo_library_bind(library, "cudnn", symbols, sizeof symbols / sizeof *symbols, &cause)) {
        return cumo_error_fail(error, CUMO_ERROR_CUDNN,
                               "libcudnn.so.%d %s: install cuDNN %d (the package libcudnn%d-cuda-%d), or set CUDA_HOME "
                               "to a folder that has it",
                               MAJOR_VERSION, library ? "lacks some of its functions" : "was not found", MAJOR_VERSION,
                               MAJOR_VERSION, cumo_driver_start(&cause)->major_version);
    }
    /* This loads the part that pools, which would otherwise happen under the engine lock. */
    return cumo_cudnn_check(cumo_cudnn.cudnnOpsVersionCheck(), "cudnnOpsVersionCheck", error);
}

static void *
create_handle(const cumo_device *device, cumo_error *error)
{
    void *handle = NULL;
    if (!CUMO_CUDNN(error, cudnnCreate, &handle)) return NULL;
    if (CUMO_CUDNN(error, cudnnSetStream, handle, device->stream)) return handle;
    cumo_cudnn.cudnnDestroy(handle);
    return NULL;
}

void *
cumo_cudnn_handle(cumo_call *call, int place)
{
    static cumo_handles handles = {.bind = bind_library, .create = create_handle};
    return cumo_handle_for(call, &handles, place);
}

void *
cumo_cudnn_planning_handle(cumo_call *call, int place)
{
    static cumo_handles handles = {.create = create_handle, .is_bound = true};
    return cumo_cudnn_handle(call, place) ? cumo_handle_for(call, &handles, place) : NULL;
}

int
cumo_cudnn_type(cumo_dtype dtype)
{
    static const int types[] = {[CUMO_HFLOAT] = DATA_HALF,
                                [CUMO_BFLOAT] = DATA_BFLOAT16,
                                [CUMO_SFLOAT] = DATA_FLOAT,
                                [CUMO_DFLOAT] = DATA_DOUBLE};
    return types[dtype];
}

const void *
cumo_cudnn_factor(cumo_dtype dtype, bool is_one)
{
    static const float singles[] = {0, 1};
    static const double doubles[] = {0, 1};
    return dtype == CUMO_DFLOAT ? (const void *)&doubles[is_one] : &singles[is_one];
}

static int
first_axis(const cumo_windows *windows)
{
    return cumo_is_flat(windows) ? 1 : 0;
}

cumo_cudnn_window
cumo_cudnn_window_of(const cumo_windows *windows)
{
    cumo_cudnn_window window = {0};
    for (int i = first_axis(windows); i < CUMO_SPATIAL_AXES; i++, window.rank++) {
        const cumo_slide *axis = &windows->axes[i];
        window.kernel[window.rank] = axis->kernel;
        window.stride[window.rank] = axis->stride;
        window.pad[window.rank] = axis->pad;
    }
    return window;
}

cumo_cudnn_layout
cumo_cudnn_layout_of(const cumo_windows *windows, cumo_tensor tensor)
{
    bool is_w = tensor == CUMO_TENSOR_W;
    bool is_y = tensor == CUMO_TENSOR_Y;
    cumo_cudnn_layout layout = {
        .rank = 2, .extents = {is_w ? windows->filters : windows->batch, is_y ? windows->filters : windows->channels}};
    for (int i = first_axis(windows); i < CUMO_SPATIAL_AXES; i++) {
        const cumo_slide *axis = &windows->axes[i];
        layout.extents[layout.rank++] = is_w ? axis->kernel : is_y ? axis->result : axis->image;
    }
    for (int64_t i = layout.rank - 1, stride = 1; i >= 0; stride *= layout.extents[i--]) layout.strides[i] = stride;
    return layout;
}
