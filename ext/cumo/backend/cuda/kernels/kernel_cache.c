#include "backend/cuda/kernels/kernel_cache.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cuda/kernels/ahead.h"
#include "backend/cuda/kernels/codegen.h"

#define BUCKETS 4096
#define MOST_KERNELS 4096

typedef struct {
    size_t size;
    char bytes[sizeof(int) + CUMO_MOST_PHASES * (sizeof(cumo_kernel_form) + 3 * sizeof(cumo_code))];
} kernel_key;

typedef struct cached_kernel {
    struct cached_kernel *next;
    cumo_loaded_kernel kernel;
    int device;
    size_t key_size;
    char key[];
} cached_kernel;

static cached_kernel *buckets[BUCKETS];
static int kernel_counts[CUMO_MAX_DEVICES];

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

/* A program can make new kernels without end. Those that it still needs come back from the disk cache. */
static bool
forget_kernels(cumo_call *call, const cumo_device *device)
{
    for (int i = 0; i < BUCKETS; i++) {
        for (cached_kernel **link = &buckets[i], *known; (known = *link);) {
            if (known->device != device->number) {
                link = &known->next;
                continue;
            }
            *link = known->next;
            known->kernel.module->users--;
            free(known);
        }
    }
    kernel_counts[device->number] = 0;
    return cumo_module_trim(call, device);
}

static cumo_module *
build(cumo_call *call, const cumo_device *device, const cumo_launch_plan *plans, int count)
{
    if (kernel_counts[device->number] >= MOST_KERNELS && !forget_kernels(call, device)) return NULL;
    char *source = cumo_generate_source(plans, count);
    if (!source) return cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a kernel's source");
    cumo_module *loaded = cumo_module_for(call, device, &(cumo_cuda_source){.text = source});
    free(source);
    return loaded;
}

static cached_kernel **
find_bucket(kernel_key *key, const cumo_device *device, const cumo_launch_plan *plans, int count)
{
    key->size = 0;
    extend(key, &device->number, sizeof device->number);
    for (const cumo_launch_plan *plan = plans; plan < plans + count; plan++) {
        extend(key, &plan->form, sizeof plan->form);
        extend_with_code(key, &plan->program->map);
        extend_with_code(key, &plan->program->combine);
        extend_with_code(key, &plan->program->finish);
    }
    return &buckets[cumo_checksum(0, key->bytes, key->size) % BUCKETS];
}

static const cached_kernel *
find(const cached_kernel *known, const kernel_key *key)
{
    while (known && (known->key_size != key->size || memcmp(known->key, key->bytes, key->size) != 0))
        known = known->next;
    return known;
}

void
cumo_expect_kernel(const cumo_device *device, const cumo_launch_plan *plans, int count)
{
    kernel_key key;
    char *source = find(*find_bucket(&key, device, plans, count), &key) ? NULL : cumo_generate_source(plans, count);
    if (source) cumo_compile_ahead(source, device->architecture);
}

bool
cumo_kernel_for(cumo_call *call, const cumo_device *device, const cumo_launch_plan *plans, int count,
                cumo_loaded_kernel *kernel)
{
    kernel_key key;
    cached_kernel **bucket = find_bucket(&key, device, plans, count);
    const cached_kernel *known = find(*bucket, &key);
    if (known) *kernel = known->kernel;
    if (known) return true;

    cumo_module *loaded = cumo_device_enter(device->number, &call->error) ? build(call, device, plans, count) : NULL;
    if (!loaded || !CUMO_DRIVER(&call->error, cuModuleGetFunction, &kernel->function, loaded->module, "cumo_kernel"))
        return false;
    kernel->module = loaded;

    cached_kernel *entry = malloc(sizeof *entry + key.size);
    if (entry) {
        *entry = (cached_kernel){*bucket, *kernel, device->number, key.size};
        memcpy(entry->key, key.bytes, key.size);
        *bucket = entry;
        loaded->users++;
        kernel_counts[device->number]++;
    }
    return true;
}
