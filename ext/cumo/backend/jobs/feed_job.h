/* What a data loader asks of a back end: one kernel that gathers and transforms a batch, and a way to send
 * streamed rows to a device beside its queue. */
#ifndef CUMO_FEED_JOB_H
#define CUMO_FEED_JOB_H
#include "base/dtype.h"
#include "base/error.h"

#define CUMO_MOST_COLUMNS 16
#define CUMO_MOST_SLOTS 8

/* An epoch visits positions 0 to count - 1. Each has a sample and random draws, which depend on nothing else. */
typedef struct {
    int64_t count;
    bool shuffled;
    int bits; /* Enough for any position. */
    uint64_t shuffle_key, draw_key;
} cumo_epoch;

typedef enum { CUMO_FLIP, CUMO_CROP, CUMO_CUTOUT, CUMO_NORMALIZE, CUMO_TRANSFORM_KINDS } cumo_transform_kind;

typedef struct {
    cumo_transform_kind kind;
    int height, width; /* Of a crop or a hole. */
    int padding;
    double number; /* The chance of a flip, or the scale before normalising. */
} cumo_transform;

/* What happens to each image, in order. No kind comes twice, and an image has fewer than 2**31 elements. */
typedef struct {
    int count;
    cumo_transform transforms[CUMO_TRANSFORM_KINDS];
    int channels, height, width, result_height, result_width;
    bool channels_last;
    double scale;
    const void *moments; /* Each channel's mean and deviation, in the result's dtype. NULL unless it is normalised. */
} cumo_feed_recipe;

typedef struct {
    cumo_dtype dtype;
    int element_bytes;
    size_t row_bytes; /* Of the source. */
    bool is_gathered; /* The source holds just this batch's rows, in order. Otherwise it has one for each sample. */
    const char *source;
    char *target;
} cumo_batch_column;

typedef struct {
    cumo_epoch epoch;
    int64_t first, rows;     /* Positions in the epoch. */
    cumo_feed_recipe recipe; /* For the first column. */
    int column_count;
    cumo_batch_column columns[CUMO_MOST_COLUMNS];
} cumo_batch;

/* Carries slots of host memory to their twins on a device. A slot's turn is: await, fill, send, receive, queue the
 * kernels that read the twin, release. Only `await` and `close` wait, and none needs the engine lock. */
typedef struct cumo_conveyor {
    bool (*await)(struct cumo_conveyor *self, int slot, cumo_error *error); /* Until the last send has read it. */
    bool (*send)(struct cumo_conveyor *self, int slot, void *twin, const void *source, size_t bytes, cumo_error *error);
    bool (*receive)(struct cumo_conveyor *self, int slot, cumo_error *error);
    bool (*release)(struct cumo_conveyor *self, int slot, cumo_error *error);
    void (*close)(struct cumo_conveyor *self); /* Afterwards, slots and twins may go back to their pools. */
} cumo_conveyor;

/* Either assembles `batch`, or opens `*conveyor` for twins that are already allocated. */
typedef struct {
    const cumo_batch *batch;
    cumo_conveyor **conveyor;
    double bytes; /* For the profiler. */
} cumo_feed_job;

struct cumo_call;
bool cumo_cpu_feed(struct cumo_call *call, int place, const cumo_feed_job *job);
bool cumo_cuda_feed(struct cumo_call *call, int place, const cumo_feed_job *job);

#endif
