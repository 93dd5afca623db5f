/* Compiles kernels that will soon be needed, side by side on threads of their own. None of this needs the engine lock.
 * It only saves time: whatever fails here is left for the kernel's own turn. */
#ifndef CUMO_CUDA_AHEAD_H
#define CUMO_CUDA_AHEAD_H
#include <stdbool.h>

#include "base/blob.h"

/* Takes the source, which is in malloc's memory. */
void cumo_compile_ahead(char *source, int architecture);

/* Gives the cubin, if that source was compiled ahead. It waits for a compile that has begun, and is false if it has had
 * to stop. */
bool cumo_take_compiled_ahead(const char *source, int architecture, cumo_blob *cubin);

#endif
