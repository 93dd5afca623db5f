/* NVRTC, behind the disk cache. Needs no GPU. */
#ifndef CUMO_CUDA_COMPILER_H
#define CUMO_CUDA_COMPILER_H
#include "cuda/disk_cache.h"

/* Loads NVRTC. The rest needs this to have succeeded. */
bool cumo_compiler_start(int newest_major, cumo_error *error);

bool cumo_compiler_supports(int architecture);

/* Returns the cubin that the cache has for this source, or no bytes. */
cumo_blob cumo_compiler_look_up(const char *source, int architecture);

/* Compiles to a cubin and caches it. On failure returns no bytes, and the error holds NVRTC's log. */
cumo_blob cumo_compile(const char *source, int architecture, cumo_error *error);

#endif
