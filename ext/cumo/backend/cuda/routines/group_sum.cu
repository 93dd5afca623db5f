/* Sums of groups of rows. Neighbouring threads take neighbouring columns. */
#include "backend/cuda/routines/primitives.cuh"
#include "backend/jobs/group_sum_job.h"

namespace
{

template <typename Value, typename Total> struct SumChunk {
    cumo_group_sum job;

    __device__ void operator()(int64_t i) const
    {
        int64_t chunk = i / job.width;
        int64_t column = i % job.width;
        const Value *values = static_cast<const Value *>(job.values) + column;
        int64_t at = chunk * job.chunk_rows;
        int64_t end = at + job.chunk_rows < job.rows ? at + job.chunk_rows : job.rows;
        for (int64_t group = cumo_group_at(&job, at); at < end; group++) {
            Total *target = at == cumo_group_start(&job, group)
                                ? static_cast<Total *>(job.totals) + group * job.width + column
                                : static_cast<Total *>(job.carries) + i;
            int64_t stop = job.ends[group] < end ? job.ends[group] + 1 : end;
            Total total = values[job.order[at] * job.width];
#pragma unroll 8
            for (at++; at < stop; at++) total += values[job.order[at] * job.width];
            *target = total;
        }
    }
};

// The thread of the first chunk that a group spills into adds all of its carries.
template <typename Total> struct AddCarries {
    cumo_group_sum job;

    __device__ void operator()(int64_t i) const
    {
        int64_t chunk = i / job.width;
        int64_t group = cumo_group_at(&job, chunk * job.chunk_rows);
        if (cumo_group_start(&job, group) / job.chunk_rows != chunk - 1) return;
        Total *target = static_cast<Total *>(job.totals) + group * job.width + i % job.width;
        const Total *carries = static_cast<const Total *>(job.carries) + i;
        Total total = *target;
        int64_t count = job.ends[group] / job.chunk_rows - chunk + 1;
#pragma unroll 16
        for (int64_t k = 0; k < count; k++) total += carries[k * job.width];
        *target = total;
    }
};

template <typename Value, typename Total>
cudaError_t
sum(cudaStream_t stream, const cumo_group_sum &job)
{
    int64_t threads = (job.rows + job.chunk_rows - 1) / job.chunk_rows * job.width;
    cudaError_t status = for_each(stream, threads, SumChunk<Value, Total>{job});
    return status ? status : for_each(stream, threads, AddCarries<Total>{job});
}

} // namespace

const char *
cumo_cub_group_sum(cumo_cub_context *context, const void *group_sum)
{
    const auto &job = *static_cast<const cumo_group_sum *>(group_sum);
    if (!context->scratch) return nullptr;
    switch (job.dtype) {
    case CUMO_INT32:
    case CUMO_UINT32: return message_of(sum<uint32_t, uint64_t>(stream_of(context), job));
    case CUMO_SFLOAT: return message_of(sum<float, double>(stream_of(context), job));
    case CUMO_DFLOAT: return message_of(sum<double, double>(stream_of(context), job));
    default: return message_of(sum<uint64_t, uint64_t>(stream_of(context), job));
    }
}
