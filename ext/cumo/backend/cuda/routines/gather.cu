/* Joins: one thread for each element. They need no scratch memory. */
#include "backend/cuda/routines/primitives.cuh"

namespace
{

template <typename Element, bool Packed = false> struct JoinElement {
    cumo_join job;

    __device__ void operator()(int64_t i) const
    {
        int64_t row = job.rows == 1 ? 0 : i / job.length;
        int64_t column = i - row * job.length;
        const cumo_segment *segment = job.segments;
        for (int64_t count = job.segment_count; count > 1; count -= count / 2) {
            if (segment[count / 2].start <= column) segment += count / 2;
        }
        int64_t position = segment->offset + row * segment->row_stride + (column - segment->start) * segment->stride;
        const auto *source = static_cast<const Element *>(segment->data);
        if constexpr (Packed) {
            static_cast<Element *>(job.result)[i] = source[position >> 3] >> (position & 7) & 1;
        } else {
            static_cast<Element *>(job.result)[i] = source[position];
        }
    }
};

} // namespace

const char *
cumo_cub_join(cumo_cub_context *context, const void *join)
{
    const auto &job = *static_cast<const cumo_join *>(join);
    if (!context->scratch) return nullptr;
    auto launch = [&](auto body) { return message_of(for_each(stream_of(context), job.rows * job.length, body)); };
    switch (cumo_dtypes[job.dtype].stored_bits) {
    case 1: return launch(JoinElement<uint8_t, true>{job});
    case 8: return launch(JoinElement<uint8_t>{job});
    case 16: return launch(JoinElement<uint16_t>{job});
    case 32: return launch(JoinElement<uint32_t>{job});
    case 64: return launch(JoinElement<uint64_t>{job});
    default: return launch(JoinElement<uint4>{job});
    }
}
