/* Keeps the kernel cache within CUMO_CACHE_MIB. */
#ifndef CUMO_CUDA_DISK_CACHE_LIMIT_H
#define CUMO_CUDA_DISK_CACHE_LIMIT_H
#include <stddef.h>

/* Notes that about this many bytes were stored, and now and then removes the entries that have gone unused longest.
 * It removes nothing but the user's own files with an entry's name, since the folder may hold other things. */
void cumo_disk_cache_grew(const char *directory, size_t bytes);

#endif
