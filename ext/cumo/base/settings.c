#include "base/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/thresholds.h"

#define MAX_THREADS 1024
#define DEFAULT_CACHE_MIB 512

cumo_settings cumo_setting;

static const char *
variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static int64_t
read_count(const char *name, int64_t preset, int64_t limit, cumo_error *error)
{
    const char *value = variable(name);
    if (!value) return preset;
    char *end;
    errno = 0;
    long long count = strtoll(value, &end, 10);
    if (errno == 0 && *end == '\0' && count >= 0 && count <= limit) return count;
    cumo_error_set(error, CUMO_ERROR_ARGUMENT, "%s must be a whole number from 0 to %lld, not \"%s\"", name,
                   (long long)limit, value);
    return preset;
}

static int
read_choice(const char *name, const char *const choices[3], int preset, cumo_error *error)
{
    const char *value = variable(name);
    if (!value) return preset;
    for (int i = 0; i < 3; i++) {
        if (strcasecmp(value, choices[i]) == 0) return i;
    }
    cumo_error_set(error, CUMO_ERROR_ARGUMENT, "%s must be %s, %s or %s, not \"%s\"", name, choices[0], choices[1],
                   choices[2], value);
    return preset;
}

static void
read_cache_directory(char *path, size_t capacity)
{
    const char *directory = variable("CUMO_CACHE_DIR");
    const char *home = variable("HOME");
    int length = 0;
    if (directory) {
        length = snprintf(path, capacity, "%s", directory);
    } else if (home) {
        length = snprintf(path, capacity, "%s/.cumo/kernel_cache", home);
    }
    if (length <= 0 || (size_t)length >= capacity) path[0] = '\0';
}

bool
cumo_settings_load(cumo_switch_reader read_switch, cumo_error *error)
{
    static const char *const backends[] = {"auto", "cuda", "cpu"};
    static const char *const isas[] = {"portable", "avx2", "avx512"};

    cumo_setting.backend = (cumo_backend_choice)read_choice("CUMO_BACKEND", backends, CUMO_CHOOSE_AUTO, error);
    cumo_setting.highest_isa = (cumo_isa)read_choice("CUMO_CPU_ISA", isas, CUMO_ISA_AVX512, error);
    cumo_setting.host_limit = read_count("CUMO_HOST_LIMIT", CUMO_DEFAULT_HOST_LIMIT, INT64_MAX, error);
    cumo_setting.threads = (int)read_count("CUMO_NUM_THREADS", 0, MAX_THREADS, error);
    cumo_setting.simulated_devices = (int)read_count("CUMO_TEST_DEVICES", 0, CUMO_MAX_DEVICES, error);
    cumo_setting.fusion = read_switch("CUMO_FUSION", true);
    cumo_setting.memory_pool = read_switch("CUMO_MEMORY_POOL", true);
    cumo_setting.compatible_mode = read_switch("CUMO_COMPATIBLE_MODE", true);
    cumo_setting.blas = read_switch("CUMO_BLAS", true);
    cumo_setting.tf32 = read_switch("CUMO_TF32", false);
    cumo_setting.save_source = read_switch("CUMO_CACHE_SAVE_CUDA_SOURCE", false);
    cumo_setting.dump_source_on_error = read_switch("CUMO_DUMP_CUDA_SOURCE_ON_ERROR", false);
    cumo_setting.warn_of_waits = read_switch("CUMO_SHOW_WARNING", false);
    cumo_setting.warn_once = read_switch("CUMO_SHOW_WARNING_ONCE", true);
    cumo_setting.cache_bytes = read_count("CUMO_CACHE_MIB", DEFAULT_CACHE_MIB, INT32_MAX, error) << 20;
    read_cache_directory(cumo_setting.cache_directory, sizeof cumo_setting.cache_directory);
    return error->kind == CUMO_OK;
}
