/* Compiled kernels on disk. An entry holds its whole key and a checksum, and is renamed
 * into place. Nothing here fails: a bad entry is a miss, and an unusable folder holds none. */
#ifndef CUMO_CUDA_DISK_CACHE_H
#define CUMO_CUDA_DISK_CACHE_H
#include <stddef.h>
#include <stdint.h>

#include "base/blob.h"
#include "base/error.h"

/* Extends a checksum, which starts from 0. It detects accidents, not attacks. */
uint64_t cumo_checksum(uint64_t sum, const void *bytes, size_t size);

/* An empty directory name turns the cache off. */
cumo_blob cumo_disk_cache_load(const char *directory, const char *key);
void cumo_disk_cache_store(const char *directory, const char *key, cumo_blob value);

#endif
