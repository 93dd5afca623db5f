/* Collectives through MPI. Arrays travel in pieces, which keeps counts within an int and MPI's own buffers small.
 * A step is one piece of one lane: a rank's share in a gather or a scatter, or a direction in an exchange. */
#include <sched.h>
#include <string.h>

#include "backend/backend.h"
#include "backend/mpi.h"
#include "backend/profile.h"
#include "base/arithmetic.h"
#include "base/thresholds.h"

#define PIECE_BYTES CUMO_MIB(1)
#define STEPS_IN_FLIGHT 8

enum { LANE_IN, LANE_OUT, EXCHANGE_LANES };

static struct {
    cumo_collective_job job;
    size_t lanes, lane_bytes;
    size_t step_count, started, finished;
    cumo_mpi_handle requests[STEPS_IN_FLIGHT]; /* 0 for a step with nothing to do. */
} transfer;

static void
plan(const cumo_collective_job *job)
{
    transfer.job = *job;
    transfer.lanes = 1;
    transfer.lane_bytes = job->target_bytes;
    if (job->routine == CUMO_COLLECTIVE_ALL_GATHER || job->routine == CUMO_COLLECTIVE_REDUCE_SCATTER)
        transfer.lanes = (size_t)cumo_mpi.size;
    if (job->routine == CUMO_COLLECTIVE_ALL_GATHER) transfer.lane_bytes = job->source_bytes;
    if (job->routine == CUMO_COLLECTIVE_EXCHANGE) {
        transfer.lanes = EXCHANGE_LANES;
        if (job->source_bytes > job->target_bytes) transfer.lane_bytes = job->source_bytes;
    }
    transfer.step_count = transfer.lanes * ((transfer.lane_bytes + PIECE_BYTES - 1) / PIECE_BYTES);
    transfer.started = transfer.finished = 0;
}

static int
piece_bytes(size_t total, size_t start)
{
    return start < total ? (int)cumo_min((int64_t)(total - start), PIECE_BYTES) : 0;
}

static bool
start_spreading(int root, size_t start, char *target, cumo_mpi_handle *request, cumo_error *error)
{
    int bytes = piece_bytes(transfer.lane_bytes, start);
    if (root == cumo_mpi.rank) memcpy(target + start, transfer.job.source + start, (size_t)bytes);
    return CUMO_MPI(error, Ibcast, target + start, bytes, cumo_mpi.types[CUMO_UINT8], root, cumo_mpi.ranks, request);
}

static bool
start_reducing(size_t lane, size_t start, cumo_mpi_handle *request, cumo_error *error)
{
    const cumo_collective_job *job = &transfer.job;
    const char *source = job->source + lane * transfer.lane_bytes + start;
    int count = piece_bytes(transfer.lane_bytes, start) / (int)cumo_dtype_size(job->dtype);
    cumo_mpi_handle type = cumo_mpi.types[job->dtype];
    cumo_mpi_handle fold = cumo_mpi.folds[job->fold];
    if (job->routine == CUMO_COLLECTIVE_ALL_REDUCE)
        return CUMO_MPI(error, Iallreduce, source, job->target + start, count, type, fold, cumo_mpi.ranks, request);
    char *target = (int)lane == cumo_mpi.rank ? job->target + start : NULL;
    return CUMO_MPI(error, Ireduce, source, target, count, type, fold, (int)lane, cumo_mpi.ranks, request);
}

static bool
start_exchanging(size_t lane, size_t start, cumo_mpi_handle *request, cumo_error *error)
{
    const cumo_collective_job *job = &transfer.job;
    cumo_mpi_handle type = cumo_mpi.types[CUMO_UINT8];
    int bytes = piece_bytes(lane == LANE_IN ? job->target_bytes : job->source_bytes, start);
    if (bytes == 0) return true;
    if (lane == LANE_IN)
        return CUMO_MPI(error, Irecv, job->target + start, bytes, type, job->from, CUMO_MPI_ARRAY_TAG, cumo_mpi.ranks,
                        request);
    return CUMO_MPI(error, Isend, job->source + start, bytes, type, job->to, CUMO_MPI_ARRAY_TAG, cumo_mpi.ranks,
                    request);
}

static bool
start_step(size_t step, cumo_error *error)
{
    const cumo_collective_job *job = &transfer.job;
    size_t lane = step % transfer.lanes;
    size_t start = step / transfer.lanes * PIECE_BYTES;
    cumo_mpi_handle *request = &transfer.requests[step % STEPS_IN_FLIGHT];
    *request = 0;
    switch (job->routine) {
    case CUMO_COLLECTIVE_BROADCAST: return start_spreading(job->from, start, job->target, request, error);
    case CUMO_COLLECTIVE_ALL_GATHER:
        return start_spreading((int)lane, start, job->target + lane * transfer.lane_bytes, request, error);
    case CUMO_COLLECTIVE_EXCHANGE: return start_exchanging(lane, start, request, error);
    default: return start_reducing(lane, start, request, error);
    }
}

static bool
has_finished(void)
{
    return transfer.finished == transfer.step_count;
}

static void
advance(void *argument)
{
    cumo_error *error = argument;
    double deadline = cumo_now() + CUMO_MPI_PATIENCE_SECONDS;
    while (!has_finished() && error->kind == CUMO_OK && cumo_now() < deadline) {
        cumo_mpi_handle *oldest = &transfer.requests[transfer.finished % STEPS_IN_FLIGHT];
        if (transfer.started < transfer.step_count && transfer.started < transfer.finished + STEPS_IN_FLIGHT) {
            if (start_step(transfer.started, error)) transfer.started++;
        } else if (*oldest == 0 || cumo_mpi_is_complete(oldest, error)) {
            transfer.finished++;
        } else {
            sched_yield();
        }
    }
}

/* Simulated devices stand in for NCCL: they need no link, and a job is done before any later work. */
bool
cumo_cpu_collective(cumo_call *call, int place, const cumo_collective_job *job)
{
    if (job->routine >= CUMO_COLLECTIVE_LOAD) return true;
    if (cumo_mpi.size == 0) return cumo_fail(call, CUMO_ERROR_DISTRIBUTED, "MPI has not been started");
    if (job->routine != CUMO_COLLECTIVE_RESUME) plan(job);
    do {
        cumo_call_unlocked(call, advance, &call->error);
    } while (place != CUMO_HOST && !has_finished() && call->error.kind == CUMO_OK);
    *job->has_finished = has_finished();
    return call->error.kind == CUMO_OK;
}
