/* The switches that environment variables set, read once when Cumo loads. */
#ifndef CUMO_SETTINGS_H
#define CUMO_SETTINGS_H
#include <stdint.h>

#include "base/error.h"

#define CUMO_MAX_DEVICES 64

typedef enum { CUMO_CHOOSE_AUTO, CUMO_CHOOSE_CUDA, CUMO_CHOOSE_CPU } cumo_backend_choice;
typedef enum { CUMO_ISA_PORTABLE, CUMO_ISA_AVX2, CUMO_ISA_AVX512 } cumo_isa;

typedef struct {
    cumo_backend_choice backend; /* CUMO_BACKEND */
    int64_t host_limit;          /* CUMO_HOST_LIMIT */
    bool fusion;                 /* CUMO_FUSION */
    bool memory_pool;            /* CUMO_MEMORY_POOL */
    bool compatible_mode;        /* CUMO_COMPATIBLE_MODE */
    bool blas;                   /* CUMO_BLAS */
    bool tf32;                   /* CUMO_TF32, or Cumo.tf32=; work follows its call's allows_tf32 */
    int threads;                 /* CUMO_NUM_THREADS; 0 for one a core */
    cumo_isa highest_isa;        /* CUMO_CPU_ISA */
    int simulated_devices;       /* CUMO_TEST_DEVICES: pretend to have this many, for tests */
    bool save_source;            /* CUMO_CACHE_SAVE_CUDA_SOURCE */
    bool dump_source_on_error;   /* CUMO_DUMP_CUDA_SOURCE_ON_ERROR */
    char cache_directory[1024];  /* CUMO_CACHE_DIR; empty for no disk cache */
    int64_t cache_bytes;         /* CUMO_CACHE_MIB */
    bool warn_of_waits;          /* CUMO_SHOW_WARNING */
    bool warn_once;              /* CUMO_SHOW_WARNING_ONCE */
} cumo_settings;

extern cumo_settings cumo_setting;

/* Says whether a variable is on. The rule is in lib/cumo/switch.rb, since the build needs it too. */
typedef bool (*cumo_switch_reader)(const char *name, bool preset);

/* Fails, naming the variable, on a number or a choice that makes no sense. */
bool cumo_settings_load(cumo_switch_reader read_switch, cumo_error *error);

/* Whether work on this many elements may stay on the host. */
static inline bool
cumo_is_small(int64_t count)
{
    return count <= cumo_setting.host_limit;
}

#endif
