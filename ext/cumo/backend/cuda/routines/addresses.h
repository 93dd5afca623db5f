/* The tables of addresses that NVIDIA's batched routines take. */
#ifndef CUMO_CUDA_ADDRESSES_H
#define CUMO_CUDA_ADDRESSES_H
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Queues table[i] = first + i * step. Returns NULL, or the CUDA runtime's message. */
const char *cumo_list_addresses(void *stream, void **table, void *first, size_t step, int count);

#ifdef __cplusplus
}
#endif
#endif
