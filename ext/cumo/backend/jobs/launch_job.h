/* The launch of a kernel that the engine did not generate. */
#ifndef CUMO_LAUNCH_JOB_H
#define CUMO_LAUNCH_JOB_H
#include <stdatomic.h>

#include "base/scalar.h"
#include "base/settings.h"
#include "base/threads/call.h"
#include "memory/fault.h"

#define CUMO_MAX_KERNEL_ARGUMENTS 128

/* CUDA source, and NVRTC options that add to the engine's or override them. */
typedef struct {
    const char *text;
    int option_count;
    const char *const *options;
} cumo_cuda_source;

typedef struct {
    cumo_cuda_source source;
    int64_t handle; /* If there is no source: a function of a module that the user loaded. */
    const char *entry;
    bool takes_sizes; /* An array's parameter is its address and then its size, in 64 bits each. */
    bool is_checked;  /* It takes a cumo_checks after the job's parameters. */
    size_t first_site;
    struct cumo_function *functions[CUMO_MAX_DEVICES]; /* Made on first use, for the kernel's owner to free. */
    atomic_long *module_users[CUMO_MAX_DEVICES];       /* The owner then lowers these, which needs no lock. */
} cumo_custom_kernel;

typedef struct {
    cumo_value value; /* A number, or an address. */
    size_t size;
    int number; /* If each run of a compiled block gives the value: which of its numbers that is, from 1. */
} cumo_parameter;

typedef struct {
    int64_t grid[3], block[3]; /* None is negative. */
    int64_t shared_bytes;
} cumo_geometry;

typedef struct {
    cumo_custom_kernel *kernel; /* Prepared at the job's place. */
    cumo_geometry geometry;
    cumo_checks checks;
    double bytes; /* What it must read and write, for the profiler. */
    int parameter_count;
    cumo_parameter parameters[];
} cumo_launch_job;

bool cumo_cpu_launch(cumo_call *call, int place, const cumo_launch_job *job);
bool cumo_cuda_launch(cumo_call *call, int place, const cumo_launch_job *job);

/* A source may describe its kernel in a constant string that begins so. The rest of the string is its signature. */
#define CUMO_SIGNATURE_MARK "cumo signature:"

/* Loads the kernel on the device, compiling it if need be, and returns its signature, which may be empty. */
const char *cumo_cuda_prepare(cumo_call *call, int place, cumo_custom_kernel *kernel);

/* Prepares the job's kernel, and fails if the launch would because of its parameters or its geometry. */
bool cumo_cuda_check_launch(cumo_call *call, int place, const cumo_launch_job *job);

/* As cumo_cuda_prepare, without a device: it only compiles. The signature lasts until the call ends. */
const char *cumo_cuda_check_source(cumo_call *call, const cumo_cuda_source *source, int architecture);

#endif
