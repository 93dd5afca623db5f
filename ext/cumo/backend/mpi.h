/* MPI, opened at run time: Open MPI, or a library with MPICH's binary interface. Nothing here blocks for long, so
 * that whoever waits can be interrupted. One thread at a time may call it, and needs no engine lock. */
#ifndef CUMO_MPI_H
#define CUMO_MPI_H
#include "backend/jobs/collective_job.h"

/* How long one call waits at most. */
#define CUMO_MPI_PATIENCE_SECONDS 0.05

/* A pointer in Open MPI and an int in MPICH. On a 64-bit little-endian machine either is passed, and written over a
 * zero, as the low bytes of this. */
typedef uintptr_t cumo_mpi_handle;

/* Larger than either's MPI_Status. */
typedef struct {
    _Alignas(8) int fields[16];
} cumo_mpi_status;

enum { CUMO_MPI_MESSAGE_TAG, CUMO_MPI_ARRAY_TAG };

/* clang-format off */
#define CUMO_EACH_MPI_FUNCTION(X) \
    X(Initialized, int *) \
    X(Init_thread, int *, char ***, int, int *) \
    X(Finalize, void) \
    X(Error_string, int, char *, int *) \
    X(Comm_dup, cumo_mpi_handle, cumo_mpi_handle *) \
    X(Comm_set_errhandler, cumo_mpi_handle, cumo_mpi_handle) \
    X(Comm_rank, cumo_mpi_handle, int *) \
    X(Comm_size, cumo_mpi_handle, int *) \
    X(Iprobe, int, int, cumo_mpi_handle, int *, cumo_mpi_status *) \
    X(Get_count, const cumo_mpi_status *, cumo_mpi_handle, int *) \
    X(Test, cumo_mpi_handle *, int *, cumo_mpi_status *) \
    X(Isend, const void *, int, cumo_mpi_handle, int, int, cumo_mpi_handle, cumo_mpi_handle *) \
    X(Irecv, void *, int, cumo_mpi_handle, int, int, cumo_mpi_handle, cumo_mpi_handle *) \
    X(Ibcast, void *, int, cumo_mpi_handle, int, cumo_mpi_handle, cumo_mpi_handle *) \
    X(Ireduce, const void *, void *, int, cumo_mpi_handle, cumo_mpi_handle, int, \
      cumo_mpi_handle, cumo_mpi_handle *) \
    X(Iallreduce, const void *, void *, int, cumo_mpi_handle, cumo_mpi_handle, cumo_mpi_handle, cumo_mpi_handle *)
/* clang-format on */

typedef struct {
#define CUMO_MPI_POINTER(name, ...) int (*(name))(__VA_ARGS__);
    CUMO_EACH_MPI_FUNCTION(CUMO_MPI_POINTER)

    cumo_mpi_handle types[CUMO_DTYPE_COUNT]; /* For UInt8, and the dtypes that jobs reduce. */
    cumo_mpi_handle folds[CUMO_FOLD_COUNT];
    int any_source, source_field;

    /* Once started. */
    cumo_mpi_handle ranks; /* Cumo's own copy of MPI_COMM_WORLD. */
    int rank, size;
} cumo_mpi_library;

extern cumo_mpi_library cumo_mpi;

bool cumo_mpi_open(const char *path, cumo_error *error);

/* Starting and stopping wait for every other rank, so they run on a thread of their own. */
bool cumo_mpi_begin_start(cumo_error *error);
void cumo_mpi_begin_stop(void);

/* Waits a moment for whichever of them was begun, and says whether it has ended. */
bool cumo_mpi_await_change(bool *has_ended, cumo_error *error);

/* Whether the request is complete. False, with the error filled in, if it has failed. */
bool cumo_mpi_is_complete(cumo_mpi_handle *request, cumo_error *error);

bool cumo_mpi_check(int code, const char *function, cumo_error *error);

/* Calls MPI. False, with the error filled in, if that fails. */
#define CUMO_MPI(error, function, ...) cumo_mpi_check(cumo_mpi.function(__VA_ARGS__), #function, error)

#endif
