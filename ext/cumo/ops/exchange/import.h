/* Makes an array of another library's memory. */
#ifndef CUMO_IMPORT_H
#define CUMO_IMPORT_H
#include "ops/exchange/export.h"

typedef struct {
    char *data; /* The first element. */
    bool is_on_device;
    int device;
    intptr_t stream;  /* That may still be writing it. */
    cumo_dtype dtype; /* An element of Bit is a byte here. */
    cumo_shape shape;
    bool has_strides;               /* Otherwise it is dense. */
    int64_t strides[CUMO_MAX_RANK]; /* In bytes. */
    bool is_readonly;
    cumo_copying copying;
    cumo_lender *lender; /* Becomes NULL once the engine has taken it. */

    bool must_freeze; /* Comes out true if nothing may write to the array. */
} cumo_import;

/* A call's last step. What is described is checked, as far as that can be done. */
cumo_array *cumo_import_array(cumo_call *call, cumo_import *import);

#endif
