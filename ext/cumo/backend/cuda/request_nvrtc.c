/* NVRTC for users. */
#include <cuda.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/kernels/compiler.h"
#include "backend/cuda/resource.h"
#include "backend/cuda_request.h"
#include "base/threads/helper.h"

/* A compile that was interrupted goes on, so it keeps the program alive and locked. */
typedef struct {
    cumo_object object;
    pthread_mutex_t lock;
    nvrtcProgram program;
} shared_program;

static void
clear_program(void *object)
{
    shared_program *own = object;
    if (own->program) cumo_nvrtc.nvrtcDestroyProgram(&own->program);
}

static bool
check(cumo_call *call, nvrtcResult status)
{
    return !status || cumo_fail(call, CUMO_ERROR_CUDA, "%s (%d)", cumo_nvrtc.nvrtcGetErrorString(status), (int)status);
}

/* The strings are copies, among the call's loans. */
static const char **
split_list(cumo_call *call, const cumo_request_argument *list)
{
    const char **strings = (const char **)cumo_scratch(call, ((size_t)list->number + 1) * sizeof *strings);
    const char *next = list->bytes;
    for (int64_t i = 0; strings && i < list->number; i++) {
        strings[i] = cumo_scratch_text(call, next);
        if (!strings[i]) return NULL;
        next += strlen(next) + 1;
    }
    return strings;
}

static bool
read_version(cumo_call *call, cumo_request *request)
{
    int major = 0;
    int minor = 0;
    if (!check(call, cumo_nvrtc.nvrtcVersion(&major, &minor))) return false;
    request->numbers[0] = major;
    request->numbers[1] = minor;
    return true;
}

static bool
create(cumo_call *call, cumo_request *request)
{
    const cumo_request_argument *arguments = request->arguments;
    int count = (int)arguments[2].number;
    if (count != arguments[3].number) {
        return cumo_fail(call, CUMO_ERROR_ARGUMENT, "%d headers need as many include names, not %lld", count,
                         (long long)arguments[3].number);
    }
    const char **headers = split_list(call, &arguments[2]);
    const char **names = split_list(call, &arguments[3]);
    shared_program *own = headers && names ? cumo_new(call, sizeof *own, clear_program) : NULL;
    if (!own) return false;
    pthread_mutex_init(&own->lock, NULL);

    const char *name = arguments[1].size > 0 ? arguments[1].bytes : NULL;
    nvrtcResult status = cumo_nvrtc.nvrtcCreateProgram(&own->program, arguments[0].bytes, name, count,
                                                       count ? headers : NULL, count ? names : NULL);
    cumo_resource *resource = check(call, status) ? cumo_resource_add(call, CUMO_RESOURCE_PROGRAM) : NULL;
    if (!resource) return false;
    resource->object = cumo_retain(own);
    request->numbers[0] = resource->handle;
    return true;
}

typedef struct {
    shared_program *own;
    int option_count;
    const char **options;
    nvrtcResult status;
} compile_job;

static void
run_compiler(void *argument)
{
    compile_job *job = argument;
    if (!cumo_lock_unless_stopped(&job->own->lock)) return;
    job->status = cumo_compile_program(job->own->program, job->option_count, job->options);
    pthread_mutex_unlock(&job->own->lock);
}

static bool
compile(cumo_call *call, shared_program *own, const cumo_request_argument *options)
{
    size_t first_loan = call->loan_count;
    compile_job *job = cumo_borrow(call, own) ? cumo_scratch(call, sizeof *job) : NULL;
    if (!job) return false;
    *job = (compile_job){own, (int)options->number, split_list(call, options), NVRTC_SUCCESS};
    return job->options && cumo_compile_on_helper(call, first_loan, run_compiler, job) && check(call, job->status);
}

static void
take_lock(void *argument)
{
    cumo_lock_unless_stopped(&((shared_program *)argument)->lock);
}

static bool
copy_output(cumo_call *call, nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
            nvrtcResult (*copy)(nvrtcProgram, char *), cumo_blob *output)
{
    if (!check(call, measure(program, &output->size))) return false;
    output->bytes = calloc(output->size + 1, 1);
    if (!output->bytes) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for NVRTC's output");
    return output->size == 0 || check(call, copy(program, output->bytes));
}

static bool
read_output(cumo_call *call, shared_program *own, nvrtcResult (*measure)(nvrtcProgram, size_t *),
            nvrtcResult (*copy)(nvrtcProgram, char *), cumo_blob *output)
{
    if (pthread_mutex_trylock(&own->lock) != 0 && !cumo_call_stoppable(call, take_lock, own)) return false;
    bool copied = copy_output(call, own->program, measure, copy, output);
    pthread_mutex_unlock(&own->lock);
    return copied;
}

bool
cumo_cuda_serve_nvrtc(cumo_call *call, cumo_request *request)
{
    if (!cumo_compiler_start(CUDA_VERSION / 1000, &call->error)) return false;
    if (request->name == CUMO_REQUEST_nvrtcVersion) return read_version(call, request);
    if (request->name == CUMO_REQUEST_nvrtcCreateProgram) return create(call, request);

    cumo_resource *resource = cumo_resource_find(call, CUMO_RESOURCE_PROGRAM, request->arguments[0].number);
    if (!resource) return false;
    shared_program *program = resource->object;
    switch (request->name) {
    case CUMO_REQUEST_nvrtcCompileProgram: return compile(call, program, &request->arguments[1]);
    case CUMO_REQUEST_nvrtcGetPTX:
        return read_output(call, program, cumo_nvrtc.nvrtcGetPTXSize, cumo_nvrtc.nvrtcGetPTX, &request->bytes);
    case CUMO_REQUEST_nvrtcGetCUBIN:
        return read_output(call, program, cumo_nvrtc.nvrtcGetCUBINSize, cumo_nvrtc.nvrtcGetCUBIN, &request->bytes);
    case CUMO_REQUEST_nvrtcGetProgramLog:
        return read_output(call, program, cumo_nvrtc.nvrtcGetProgramLogSize, cumo_nvrtc.nvrtcGetProgramLog,
                           &request->bytes);
    default:
        cumo_resource_remove(resource);
        cumo_release(program);
        return true;
    }
}
