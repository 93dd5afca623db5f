/* Lends an array's memory to another library. The storage is pinned, and lives until the export is released. */
#ifndef CUMO_EXPORT_H
#define CUMO_EXPORT_H
#include "graph/array.h"
#include "memory/pin.h"

typedef enum { CUMO_COPY_IF_NEEDED, CUMO_COPY_NEVER, CUMO_COPY_ALWAYS } cumo_copying;

typedef enum {
    CUMO_ON_EITHER, /* Where it is pinned, or else on a device if there is one, however small the array is. */
    CUMO_ON_HOST,
    CUMO_ON_DEVICE,
} cumo_side;

typedef struct {
    cumo_side side;
    cumo_copying copying;
    const char *obstacle; /* The caller's own reason why only a copy will do, or NULL. */
    bool is_dense;        /* The consumer knows no strides. */
    bool is_readonly;
    bool fills;            /* What was never filled starts as zeros. */
    bool stays_on_stream;  /* The consumer queues its work on Cumo's stream. */
    intptr_t other_stream; /* Otherwise, the one that must wait for Cumo's. */
    size_t bytes;          /* Of the caller's struct, which starts with the export. */
} cumo_export_terms;

typedef struct {
    cumo_object object;
    cumo_letter letter;
    cumo_storage *storage; /* NULL for an empty array. */
    bool needs_fence;

    void *data; /* The first element, or NULL if there is none. */
    int place;
    intptr_t stream; /* Cumo's, at that place. */
    bool is_copy, is_dense;
    cumo_dtype dtype; /* An element of Bit is a byte here. */
    int64_t size;
    cumo_shape shape;
    int64_t strides[CUMO_MAX_RANK]; /* In elements. */
} cumo_export;

/* The caller owns the result, so this is a call's last step. */
cumo_export *cumo_export_array(cumo_call *call, cumo_array *array, const cumo_export_terms *terms);

/* Where such an export would be. */
bool cumo_export_place(cumo_call *call, const cumo_array *array, cumo_side side, int *place);

/* Only queues the release, so any thread may call it, with no lock, even from a finalizer. */
void cumo_export_release(cumo_export *export);

/* The queue, and carrying it out. That never fails or leaves the lock. */
extern cumo_inbox cumo_released_exports;
void cumo_end_released_exports(cumo_call *call);

#endif
