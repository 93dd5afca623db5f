/* Stands in for the rest of this folder when the gem is built without the CUDA Toolkit. */
#include <stdio.h>

#include "core/backend.h"

const cumo_backend *
cumo_cuda_open(char *text, size_t capacity)
{
    snprintf(text, capacity,
             "Cumo was built without CUDA: install the CUDA Toolkit (12 or 13), then install Cumo again");
    return NULL;
}
