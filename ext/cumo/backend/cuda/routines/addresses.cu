#include "backend/cuda/routines/addresses.h"
#include "backend/cuda/routines/primitives.cuh"

namespace
{

struct ListAddress {
    void **table;
    char *first;
    size_t step;

    __device__ void operator()(int64_t i) const
    {
        table[i] = first + i * step;
    }
};

} // namespace

const char *
cumo_list_addresses(void *stream, void **table, void *first, size_t step, int count)
{
    ListAddress body{table, static_cast<char *>(first), step};
    return message_of(for_each(static_cast<cudaStream_t>(stream), count, body));
}
