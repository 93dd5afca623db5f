#include "backend/mpi.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "backend/profile.h"
#include "base/threads/thread.h"

#define THREAD_SERIALIZED 2
#define LONGEST_ERROR_STRING 1024
#define NAP_MICROSECONDS 500

cumo_mpi_library cumo_mpi;

static cumo_mpi_handle world, errors_return;
static sem_t stop_wanted;
static atomic_bool is_changing;
static cumo_error change_error;

static const struct {
    cumo_mpi_handle *handle;
    const char *open_mpi;
    cumo_mpi_handle mpich;
} constants[] = {
    {&world, "ompi_mpi_comm_world", 0x44000000},
    {&errors_return, "ompi_mpi_errors_return", 0x54000001},
    {&cumo_mpi.types[CUMO_UINT8], "ompi_mpi_byte", 0x4c00010d},
    {&cumo_mpi.types[CUMO_INT32], "ompi_mpi_int32_t", 0x4c000439},
    {&cumo_mpi.types[CUMO_INT64], "ompi_mpi_int64_t", 0x4c00083a},
    {&cumo_mpi.types[CUMO_SFLOAT], "ompi_mpi_float", 0x4c00040a},
    {&cumo_mpi.types[CUMO_DFLOAT], "ompi_mpi_double", 0x4c00080b},
    {&cumo_mpi.folds[CUMO_FOLD_MAX], "ompi_mpi_op_max", 0x58000001},
    {&cumo_mpi.folds[CUMO_FOLD_MIN], "ompi_mpi_op_min", 0x58000002},
    {&cumo_mpi.folds[CUMO_FOLD_SUM], "ompi_mpi_op_sum", 0x58000003},
    {&cumo_mpi.folds[CUMO_FOLD_PROD], "ompi_mpi_op_prod", 0x58000004},
};

static bool
find_symbol(void *library, const char *name, void *target, cumo_error *error)
{
    void *address = dlsym(library, name);
    memcpy(target, &address, sizeof address);
    return address || cumo_error_fail(error, CUMO_ERROR_DISTRIBUTED, "%s", dlerror());
}

bool
cumo_mpi_open(const char *path, cumo_error *error)
{
    /* Global, because the plug-ins of some builds take their symbols from it. */
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library) return cumo_error_fail(error, CUMO_ERROR_DISTRIBUTED, "%s", dlerror());
    bool is_open_mpi = dlsym(library, constants[0].open_mpi) != NULL;
    if (!is_open_mpi && !dlsym(library, "MPIR_Dup_fn")) {
        return cumo_error_fail(error, CUMO_ERROR_DISTRIBUTED, "%s has neither Open MPI's binary interface nor MPICH's",
                               path);
    }
    cumo_mpi.any_source = is_open_mpi ? -1 : -2;
    cumo_mpi.source_field = is_open_mpi ? 0 : 2;
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        *constants[i].handle = constants[i].mpich;
        if (is_open_mpi && !find_symbol(library, constants[i].open_mpi, constants[i].handle, error)) return false;
    }
#define FIND_FUNCTION(name, ...) &&find_symbol(library, "MPI_" #name, (void *)&cumo_mpi.name, error)
    return true CUMO_EACH_MPI_FUNCTION(FIND_FUNCTION);
}

bool
cumo_mpi_check(int code, const char *function, cumo_error *error)
{
    if (code == 0) return true;
    char text[LONGEST_ERROR_STRING] = "";
    int length;
    cumo_mpi.Error_string(code, text, &length);
    return cumo_error_fail(error, CUMO_ERROR_DISTRIBUTED, "MPI_%s failed: %s", function, text);
}

bool
cumo_mpi_is_complete(cumo_mpi_handle *request, cumo_error *error)
{
    int is_complete = 0;
    cumo_mpi_status status;
    return CUMO_MPI(error, Test, request, &is_complete, &status) && is_complete;
}

static bool
initialise(cumo_error *error)
{
    int provided = 0;
    if (!CUMO_MPI(error, Init_thread, NULL, NULL, THREAD_SERIALIZED, &provided)) return false;
    return provided >= THREAD_SERIALIZED ||
           cumo_error_fail(error, CUMO_ERROR_DISTRIBUTED, "this MPI was built without support for threads");
}

/* MPI must be finalised by the thread that initialised it, and not at all by Cumo if another library did that. */
static void *
live(void *unused)
{
    cumo_error *error = &change_error;
    int is_borrowed = 0;
    bool has_started = CUMO_MPI(error, Initialized, &is_borrowed) && (is_borrowed || initialise(error)) &&
                       CUMO_MPI(error, Comm_dup, world, &cumo_mpi.ranks) &&
                       CUMO_MPI(error, Comm_set_errhandler, cumo_mpi.ranks, errors_return) &&
                       CUMO_MPI(error, Comm_rank, cumo_mpi.ranks, &cumo_mpi.rank) &&
                       CUMO_MPI(error, Comm_size, cumo_mpi.ranks, &cumo_mpi.size);
    is_changing = false;
    if (!has_started) return NULL;

    while (sem_wait(&stop_wanted) != 0) continue;
    if (!is_borrowed) (void)cumo_mpi_check(cumo_mpi.Finalize(), "Finalize", error);
    is_changing = false;
    return NULL;
}

bool
cumo_mpi_begin_start(cumo_error *error)
{
    sem_init(&stop_wanted, 0, 0);
    is_changing = true;

    /* The threads that MPI starts inherit this one's mask, so they too leave signals alone. */
    int code = cumo_thread_start(NULL, live, NULL);
    if (code != 0) return cumo_error_fail(error, CUMO_ERROR_DISTRIBUTED, "no thread for MPI: %s", strerror(code));
    return true;
}

void
cumo_mpi_begin_stop(void)
{
    is_changing = true;
    sem_post(&stop_wanted);
}

bool
cumo_mpi_await_change(bool *has_ended, cumo_error *error)
{
    double deadline = cumo_now() + CUMO_MPI_PATIENCE_SECONDS;
    while (is_changing && cumo_now() < deadline) usleep(NAP_MICROSECONDS);
    *has_ended = !is_changing;
    if (*has_ended) *error = change_error;
    return error->kind == CUMO_OK;
}
