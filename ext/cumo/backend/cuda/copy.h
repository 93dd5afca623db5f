/* Copies between pageable memory or a file and a device, in pieces through pinned staging blocks. */
#ifndef CUMO_CUDA_COPY_H
#define CUMO_CUDA_COPY_H
#include "base/file.h"
#include "base/threads/call.h"
#include "memory/pool.h"

/* Kernels reach this memory by its host address. */
extern const cumo_allocator cumo_pinned_allocator;

bool cumo_cuda_upload(cumo_call *call, int place, void *target, const void *source, size_t bytes);
bool cumo_cuda_download(cumo_call *call, int place, void *target, const void *source, size_t bytes);
bool cumo_cuda_read_file(cumo_call *call, int place, const cumo_file_read *file);

#endif
