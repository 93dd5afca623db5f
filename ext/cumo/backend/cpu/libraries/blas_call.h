/* The one way into BLAS and LAPACK. */
#ifndef CUMO_CPU_BLAS_CALL_H
#define CUMO_CPU_BLAS_CALL_H
#include "base/threads/call.h"

/* Runs work that calls the library, on this thread, with a stack that is deep enough and with forks held back. */
void cumo_call_blas(cumo_work work, void *argument);

#endif
