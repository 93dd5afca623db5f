#ifndef CUMO_BLOB_H
#define CUMO_BLOB_H
#include <stddef.h>

/* The holder frees the bytes. */
typedef struct {
    char *bytes;
    size_t size;
} cumo_blob;

#endif
