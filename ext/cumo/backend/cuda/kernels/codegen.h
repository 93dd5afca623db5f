/* Writes a kernel's CUDA source. Needs no CUDA header, so it is tested without one. */
#ifndef CUMO_CUDA_CODEGEN_H
#define CUMO_CUDA_CODEGEN_H
#include "backend/cuda/kernels/plan.h"

/* Returns text that the caller frees, or NULL when memory runs out. Of the program it reads only the code. */
char *cumo_generate_source(const cumo_launch_plan *plans, int count);

/* The files that generated source may include, embedded when the gem is built. */
extern const char *const cumo_header_names[];
extern const char *const cumo_header_texts[];
extern const int cumo_header_count;

#endif
