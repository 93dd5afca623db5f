/* One epoch of a data loader: where each column's rows come from, and the making of each batch. */
#ifndef CUMO_EXPR_FEED_H
#define CUMO_EXPR_FEED_H
#include "backend/prefetch.h"
#include "graph/array.h"

typedef struct {
    cumo_itinerary itinerary;
    cumo_batch model;                     /* What all batches share. */
    cumo_shape shapes[CUMO_MOST_COLUMNS]; /* Of the results, whose first extent is left open. */
    int64_t step;                         /* The next one. */
    int place;                            /* Of the prefetcher. */
    cumo_prefetcher *prefetcher;          /* NULL until it starts, and when nothing is streamed. */
} cumo_feed;

/* A batch's inputs: an array for each column that is not streamed, and the moments if the recipe has any. */
typedef struct {
    cumo_array *columns[CUMO_MOST_COLUMNS];
    cumo_array *moments;
} cumo_feed_inputs;

cumo_epoch cumo_epoch_of(int64_t count, bool shuffled, uint64_t seed, uint64_t number);
int64_t cumo_epoch_sample(const cumo_epoch *epoch, int64_t position);

/* The most bytes of data that should stay where batches are made. */
bool cumo_feed_room(cumo_call *call, size_t *bytes);

/* Starts to stream, to the device that holds the inputs. */
bool cumo_feed_start(cumo_call *call, cumo_feed *feed, const cumo_feed_inputs *inputs);

/* Makes the next batch, one array for each column. The prefetcher, if any, must be ready. */
bool cumo_feed_next(cumo_call *call, cumo_feed *feed, const cumo_feed_inputs *inputs, cumo_array **results);

#endif
