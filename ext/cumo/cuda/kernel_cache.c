#include "cuda/kernel_cache.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/codegen.h"
#include "cuda/module.h"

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

static CUfunction
build(cumo_call *call, const cumo_device *device, const cumo_kernel_form *form, const cumo_program *program)
{
    char *source = cumo_generate_source(form, program);
    if (!source) return cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a kernel's source");
    cumo_module *loaded = cumo_module_for(call, device, &(cumo_cuda_source){.text = source});
    free(source);
    if (loaded) loaded->users++;
    CUfunction function = NULL;
    return loaded && CUMO_DRIVER(&call->error, cuModuleGetFunction, &function, loaded->module, "cumo_kernel") ? function
                                                                                                              : NULL;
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

    CUfunction function = build(call, device, form, program);
    if (!function) return NULL;

    cached_kernel *entry = malloc(sizeof *entry + key.size);
    if (entry) {
        *entry = (cached_kernel){*bucket, function, key.size};
        memcpy(entry->key, key.bytes, key.size);
        *bucket = entry;
    }
    return function;
}
