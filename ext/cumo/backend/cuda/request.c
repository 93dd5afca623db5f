#include "backend/cuda_request.h"

#include <cuda.h>

#include "backend/cuda/kernels/disk_cache.h"
#include "base/settings.h"

/* The first argument is the folder, or is empty for the usual one. */
static bool
serve_cache(cumo_call *call, cumo_request *request)
{
    const cumo_request_argument *arguments = request->arguments;
    const char *directory = arguments[0].size > 0 ? arguments[0].bytes : cumo_setting.cache_directory;
    if (request->name == CUMO_REQUEST_load_cached) {
        request->bytes = cumo_disk_cache_load(directory, arguments[1].bytes);
    } else {
        cumo_disk_cache_store(directory, arguments[1].bytes, (cumo_blob){arguments[2].bytes, arguments[2].size});
    }
    return true;
}

bool
cumo_cuda_serve(cumo_call *call, cumo_request *request)
{
#define SERVE_RUNTIME cumo_cuda_serve_driver
#define SERVE_DRIVER cumo_cuda_serve_driver
#define SERVE_NVRTC cumo_cuda_serve_nvrtc
#define SERVE_COMPILER serve_cache
#define SERVER(owner, name, arguments, result) SERVE_##owner,
    static bool (*const servers[])(cumo_call *, cumo_request *) = {CUMO_EACH_REQUEST(SERVER)};
    if (request->name != CUMO_REQUEST_cudaRuntimeGetVersion) return servers[request->name](call, request);

    /* The runtime is linked statically, so it is the toolkit's. */
    request->numbers[0] = CUDA_VERSION;
    return true;
}
