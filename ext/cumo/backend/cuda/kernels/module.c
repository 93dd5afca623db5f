#include "backend/cuda/kernels/module.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cuda/kernels/ahead.h"
#include "backend/profile.h"
#include "base/stats.h"
#include "base/threads/helper.h"
#include "memory/storage.h"

#define BUCKETS 4096
#define MOST_UNUSED 128

typedef struct known_module {
    struct known_module *next;
    int device;
    char *key;
    cumo_module loaded;
    cumo_claim trimmer; /* The call that found it unused, if nothing has asked for it since. */
    char signature[];
} known_module;

static known_module *buckets[BUCKETS];

/* All that a helper needs, since it may outlive the call. */
typedef struct {
    cumo_object object;
    cumo_cuda_source source;
    int architecture;
    cumo_blob cubin;
    cumo_error error;
} compilation;

static void
clear_compilation(void *object)
{
    free(((compilation *)object)->cubin.bytes);
}

static void
run_compilation(void *argument)
{
    compilation *own = argument;
    own->cubin = cumo_compile(&own->source, own->architecture, &own->error);
}

static bool
copy_source(cumo_call *call, const cumo_cuda_source *source, cumo_cuda_source *copy)
{
    const char **options = (const char **)cumo_scratch(call, (size_t)source->option_count * sizeof *options);
    for (int i = 0; options && i < source->option_count; i++) options[i] = cumo_scratch_text(call, source->options[i]);
    *copy = (cumo_cuda_source){cumo_scratch_text(call, source->text), source->option_count, options};
    return call->error.kind == CUMO_OK;
}

/* The cubin lasts until the call ends. */
static const cumo_blob *
compile(cumo_call *call, const cumo_cuda_source *source, int architecture)
{
    size_t first_loan = call->loan_count;
    compilation *own = cumo_new(call, sizeof *own, clear_compilation);
    if (!own || !copy_source(call, source, &own->source)) return NULL;
    own->architecture = architecture;
    if (!cumo_compile_on_helper(call, first_loan, run_compilation, own)) return NULL;
    return own->cubin.bytes ? &own->cubin : cumo_fail_null(call, own->error.kind, "%s", own->error.message);
}

typedef struct {
    const cumo_cuda_source *source;
    int architecture;
    const cumo_device *device; /* NULL to load nothing. */
    const cumo_blob *compiled; /* NULL unless the cache had no sound cubin. */
    cumo_error *error;
    bool is_loaded, was_compiled_ahead;
    CUmodule module;
    char *signature; /* The holder frees it. */
} build_job;

static char *
copy_signature(cumo_blob cubin)
{
    const char *mark = memmem(cubin.bytes, cubin.size, CUMO_SIGNATURE_MARK, strlen(CUMO_SIGNATURE_MARK));
    if (!mark) return strdup("");
    const char *start = mark + strlen(CUMO_SIGNATURE_MARK);
    return strndup(start, cubin.size - (size_t)(start - cubin.bytes));
}

static void
load(build_job *job, cumo_blob cubin, cumo_error *error)
{
    job->is_loaded = !job->device || (cumo_device_enter(job->device->number, error) &&
                                      CUMO_DRIVER(error, cuModuleLoadData, &job->module, cubin.bytes));
    if (job->is_loaded) job->signature = copy_signature(cubin);
}

/* A cached cubin that the driver refuses is compiled again, like any other bad entry. */
static void
load_cached(void *argument)
{
    build_job *job = argument;
    bool is_generated = job->device && job->source->option_count == 0;
    cumo_blob cubin = {0};
    if (is_generated && !cumo_take_compiled_ahead(job->source->text, job->architecture, &cubin)) return;
    job->was_compiled_ahead = cubin.bytes != NULL;
    if (!cubin.bytes) cubin = cumo_compiler_look_up(job->source, job->architecture);
    if (cubin.bytes) load(job, cubin, &(cumo_error){0});
    free(cubin.bytes);
}

static void
load_compiled(void *argument)
{
    build_job *job = argument;
    load(job, *job->compiled, job->error);
}

static bool
build(cumo_call *call, build_job *job)
{
    double start = cumo_now();
    job->error = &call->error;
    if (!cumo_call_stoppable(call, load_cached, job)) return false;
    if (!job->is_loaded && call->before_compiling) call->before_compiling(call->compiling_context);
    if (!job->is_loaded) job->compiled = compile(call, job->source, job->architecture);
    if (job->compiled) cumo_call_unlocked(call, load_compiled, job);
    if (!job->is_loaded) return false;
    bool was_compiled = job->compiled || job->was_compiled_ahead;
    cumo_profile_note(call, was_compiled ? CUMO_ACTIVITY_COMPILE : CUMO_ACTIVITY_LOAD, start);
    cumo_stats.compiles += was_compiled;
    cumo_stats.kernel_loads += job->device != NULL;
    return true;
}

static void *
lack_memory(cumo_call *call)
{
    return cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a kernel");
}

static cumo_module *
find(known_module *bucket, const cumo_device *device, const char *key)
{
    for (known_module *known = bucket; known; known = known->next) {
        if (known->device != device->number || strcmp(known->key, key) != 0) continue;
        known->trimmer = 0;
        return &known->loaded;
    }
    return NULL;
}

cumo_module *
cumo_module_for(cumo_call *call, const cumo_device *device, const cumo_cuda_source *source)
{
    char *key = cumo_compiler_key(source, device->architecture);
    if (!key) return lack_memory(call);
    known_module **bucket = &buckets[cumo_checksum(0, key, strlen(key)) % BUCKETS];
    cumo_module *found = find(*bucket, device, key);
    build_job job = {.source = source, .architecture = device->architecture, .device = device};
    if (found || !build(call, &job)) {
        free(key);
        return found;
    }

    /* Another thread may have loaded the same source meanwhile. */
    found = find(*bucket, device, key);
    size_t signature_size = job.signature ? strlen(job.signature) + 1 : 0;
    known_module *entry = !found && job.signature ? malloc(sizeof *entry + signature_size) : NULL;
    if (entry) {
        *entry = (known_module){*bucket, device->number, key, {job.module, entry->signature, 0}, 0};
        memcpy(entry->signature, job.signature, signature_size);
        *bucket = entry;
        found = &entry->loaded;
    } else {
        cumo_driver.cuModuleUnload(job.module);
        free(key);
    }
    free(job.signature);
    return found ? found : lack_memory(call);
}

bool
cumo_module_trim(cumo_call *call, const cumo_device *device)
{
    int unused = 0;
    for (int i = 0; i < BUCKETS; i++) {
        for (known_module *known = buckets[i]; known; known = known->next) {
            if (known->device != device->number || known->loaded.users > 0) continue;
            known->trimmer = call->number;
            unused++;
        }
    }
    if (unused <= MOST_UNUSED) return true;
    if (!cumo_wait_for(call, device->number)) return false;
    for (int i = 0; i < BUCKETS; i++) {
        for (known_module **link = &buckets[i], *known; (known = *link);) {
            if (known->device != device->number || known->trimmer != call->number) {
                link = &known->next;
                continue;
            }
            *link = known->next;
            cumo_driver.cuModuleUnload(known->loaded.module);
            free(known->key);
            free(known);
        }
    }
    return true;
}

const char *
cumo_cuda_check_source(cumo_call *call, const cumo_cuda_source *source, int architecture)
{
    build_job job = {.source = source, .architecture = architecture};
    if (!cumo_compiler_start(CUDA_VERSION / 1000, &call->error) || !build(call, &job)) return NULL;
    if (!job.signature) return lack_memory(call);
    const char *signature = cumo_scratch_text(call, job.signature);
    free(job.signature);
    return signature;
}
