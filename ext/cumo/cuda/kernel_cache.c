#include "cuda/kernel_cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/profile.h"
#include "core/stats.h"
#include "cuda/codegen.h"
#include "cuda/compiler.h"

#define BUCKETS 4096

typedef struct {
    size_t size;
    char bytes[sizeof(int) + sizeof(cumo_kernel_form) + 3 * sizeof(cumo_code)];
} kernel_key;

typedef struct cached_kernel {
    struct cached_kernel *next;
    CUfunction function;
    size_t key_size;
    char key[];
} cached_kernel;

static cached_kernel *buckets[BUCKETS];

static void
extend(kernel_key *key, const void *bytes, size_t size)
{
    memcpy(key->bytes + key->size, bytes, size);
    key->size += size;
}

static void
extend_with_code(kernel_key *key, const cumo_code *code)
{
    extend(key, &code->length, sizeof code->length);
    extend(key, code->instructions, (size_t)code->length * sizeof(cumo_instruction));
    extend(key, code->yields, (size_t)code->yield_count);
}

typedef struct {
    const cumo_device *device;
    const cumo_kernel_form *form;
    const cumo_program *program;
    cumo_error *error;
    CUfunction function;
    bool compiled;
} build_job;

static bool
load(build_job *job, cumo_blob cubin, cumo_error *error)
{
    CUmodule module = NULL;
    bool loaded = cubin.bytes && cumo_device_enter(job->device->number, error) &&
                  CUMO_DRIVER(error, cuModuleLoadData, &module, cubin.bytes) &&
                  CUMO_DRIVER(error, cuModuleGetFunction, &job->function, module, "cumo_kernel");
    if (!loaded && module) cumo_driver.cuModuleUnload(module);
    if (!loaded) job->function = NULL;
    free(cubin.bytes);
    return loaded;
}

static void
build(void *argument)
{
    build_job *job = argument;
    char *source = cumo_generate_source(job->form, job->program);
    if (!source) {
        cumo_error_set(job->error, CUMO_ERROR_HOST_MEMORY, "out of host memory for a kernel's source");
        return;
    }
    /* A cached cubin that the driver refuses is compiled again, like any other bad entry. */
    if (!load(job, cumo_compiler_look_up(source, job->device->architecture), &(cumo_error){0})) {
        job->compiled = load(job, cumo_compile(source, job->device->architecture, job->error), job->error);
    }
    free(source);
}

CUfunction
cumo_kernel_for(cumo_call *call, const cumo_device *device, const cumo_kernel_form *form, const cumo_program *program)
{
    kernel_key key;
    key.size = 0;
    extend(&key, &device->number, sizeof device->number);
    extend(&key, form, sizeof *form);
    extend_with_code(&key, &program->map);
    extend_with_code(&key, &program->combine);
    extend_with_code(&key, &program->finish);

    cached_kernel **bucket = &buckets[cumo_checksum(0, key.bytes, key.size) % BUCKETS];
    for (const cached_kernel *known = *bucket; known; known = known->next) {
        if (known->key_size == key.size && memcmp(known->key, key.bytes, key.size) == 0) return known->function;
    }

    build_job job = {device, form, program, &call->error, NULL, false};
    double start = cumo_now();
    cumo_call_unlocked(call, build, &job);
    if (!job.function) return NULL;
    cumo_profile_note(call, job.compiled ? CUMO_ACTIVITY_COMPILE : CUMO_ACTIVITY_LOAD, start);
    cumo_stats.compiles += job.compiled;
    cumo_stats.kernel_loads++;

    cached_kernel *entry = malloc(sizeof *entry + key.size);
    if (entry) {
        *entry = (cached_kernel){*bucket, job.function, key.size};
        memcpy(entry->key, key.bytes, key.size);
        *bucket = entry;
    }
    return job.function;
}
