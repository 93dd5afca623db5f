#include "backend/prefetch.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "backend/backend.h"
#include "backend/feed_formulas.h"
#include "base/arithmetic.h"
#include "base/stats.h"
#include "base/threads/thread.h"
#include "base/threads/workers.h"
#include "base/thresholds.h"

#define MOST_READERS 8
#define LEAST_SLOTS 2
#define RING_BYTES CUMO_MIB(32)   /* Unless the least slots take more. */
#define PIECE_BYTES CUMO_KIB(128) /* Readers share a batch, so the first comes soon, and they stop soon. */
#define MOST_PIECE_ROWS 256

typedef struct {
    int64_t rows_read;
    bool is_ready;
    cumo_read_failure failure;
    cumo_error error;
} slot_state;

struct cumo_prefetcher {
    const cumo_itinerary *itinerary;
    int place;
    pid_t process;
    cumo_conveyor *conveyor;
    cumo_block *ring, *twins; /* The host has no twins. */
    size_t slot_bytes, column_starts[CUMO_MOST_COLUMNS];
    int slot_count, reader_count;
    int64_t piece_rows;
    pthread_t readers[MOST_READERS];

    pthread_mutex_t lock; /* For all that follows. */
    pthread_cond_t freed, filled;
    int64_t reading_step, reading_row; /* Where the next piece starts. */
    int64_t taking_step;
    bool is_stopping, is_interrupted;
    slot_state slots[CUMO_MOST_SLOTS];
};

typedef struct {
    int slot;
    cumo_positions batch;
    int64_t row, rows; /* Within the batch. */
    cumo_read_failure failure;
    cumo_error error;
} piece;

static char *
host_slot(const cumo_prefetcher *self, int slot)
{
    return self->ring->address + (size_t)slot * self->slot_bytes;
}

static char *
twin_slot(const cumo_prefetcher *self, int slot)
{
    return self->twins ? self->twins->address + (size_t)slot * self->slot_bytes : host_slot(self, slot);
}

static int
segment_of(const cumo_stored_column *column, int64_t row)
{
    int first = 0;
    for (int count = column->segment_count; count > 1; count -= count / 2)
        first += column->segments[first + count / 2].first_row <= row ? count / 2 : 0;
    return first;
}

static void
reverse_words(char *words, size_t bytes, size_t width)
{
    for (char *word = words; word < words + bytes; word += width) {
        for (size_t i = 0; i < width / 2; i++) {
            char byte = word[i];
            word[i] = word[width - 1 - i];
            word[width - 1 - i] = byte;
        }
    }
}

/* Rows that follow each other in a file are read together. */
static cumo_read_failure
read_rows(const cumo_stored_column *column, const int64_t *rows, int64_t count, char *target)
{
    atomic_int cause = 0;
    for (int64_t i = 0, run; i < count; i += run) {
        int number = segment_of(column, rows[i]);
        const cumo_file_rows *segment = &column->segments[number];
        int64_t end = number + 1 < column->segment_count ? segment[1].first_row : INT64_MAX;
        bool is_dense = segment->stride == (int64_t)column->row_bytes;
        for (run = 1; is_dense && i + run < count && rows[i + run] == rows[i] + run && rows[i + run] < end;) run++;

        cumo_file_read range = {segment->descriptor, segment->offset + (rows[i] - segment->first_row) * segment->stride,
                                .failure = &cause};
        if (!cumo_file_read_piece(&range, 0, (size_t)run * column->row_bytes, target + (size_t)i * column->row_bytes))
            return (cumo_read_failure){.cause = cause, .segment = number};
    }
    if (column->swapped_bytes > 1) reverse_words(target, (size_t)count * column->row_bytes, column->swapped_bytes);
    return (cumo_read_failure){0};
}

static void
read_piece(const cumo_prefetcher *self, piece *work)
{
    const cumo_itinerary *itinerary = self->itinerary;
    int64_t rows[MOST_PIECE_ROWS] = {0};
    for (int64_t i = 0; i < work->rows; i++) {
        int64_t sample = cumo_sample_at(&itinerary->epoch, work->batch.first + work->row + i);
        rows[i] = itinerary->members ? itinerary->members[sample] : sample;
    }
    if (!self->conveyor->await(self->conveyor, work->slot, &work->error)) return;
    for (int i = 0; i < itinerary->column_count && work->failure.cause == 0; i++) {
        const cumo_stored_column *column = &itinerary->columns[i];
        if (column->segment_count == 0) continue;
        char *start = host_slot(self, work->slot) + self->column_starts[i];
        work->failure = read_rows(column, rows, work->rows, start + (size_t)work->row * column->row_bytes);
        work->failure.column = i;
    }
}

/* False when there is no more to read. */
static bool
claim_piece(cumo_prefetcher *self, piece *work)
{
    const cumo_schedule *schedule = &self->itinerary->schedule;
    pthread_mutex_lock(&self->lock);
    while (!self->is_stopping && self->reading_step < schedule->steps &&
           self->reading_step == self->taking_step + self->slot_count)
        pthread_cond_wait(&self->freed, &self->lock);
    bool found = !self->is_stopping && self->reading_step < schedule->steps;
    if (found) {
        work->slot = (int)(self->reading_step % self->slot_count);
        work->batch = cumo_positions_at(schedule, self->reading_step);
        work->row = self->reading_row;
        work->rows = cumo_min(self->piece_rows, work->batch.rows - work->row);
        work->failure.cause = 0;
        work->error.kind = CUMO_OK;
        self->reading_row = (work->row + work->rows) % work->batch.rows;
        self->reading_step += self->reading_row == 0;
    }
    pthread_mutex_unlock(&self->lock);
    return found;
}

/* Whoever reads a batch's last piece sends it. */
static void
finish_piece(cumo_prefetcher *self, const piece *work)
{
    slot_state *slot = &self->slots[work->slot];
    pthread_mutex_lock(&self->lock);
    if (work->failure.cause != 0) slot->failure = work->failure;
    if (work->error.kind != CUMO_OK) slot->error = work->error;
    bool is_last = (slot->rows_read += work->rows) == work->batch.rows;
    pthread_mutex_unlock(&self->lock);
    if (!is_last) return;

    self->conveyor->send(self->conveyor, work->slot, twin_slot(self, work->slot), host_slot(self, work->slot),
                         self->slot_bytes, &slot->error);
    pthread_mutex_lock(&self->lock);
    slot->is_ready = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->filled);
}

static void *
read_ahead(void *self)
{
    pthread_setname_np(pthread_self(), "cumo-loader");
    for (piece work; claim_piece(self, &work); finish_piece(self, &work)) read_piece(self, &work);
    return NULL;
}

static void
lay_out(cumo_prefetcher *self)
{
    const cumo_itinerary *itinerary = self->itinerary;
    size_t row_bytes = 0;
    for (int i = 0; i < itinerary->column_count; i++) {
        if (itinerary->columns[i].segment_count == 0) continue;
        self->column_starts[i] = self->slot_bytes;
        self->slot_bytes += cumo_padded((size_t)itinerary->schedule.start.rows * itinerary->columns[i].row_bytes);
        row_bytes += itinerary->columns[i].row_bytes;
    }
    int64_t slots = cumo_max((int64_t)RING_BYTES / cumo_max((int64_t)self->slot_bytes, 1), LEAST_SLOTS);
    self->slot_count = (int)cumo_min(cumo_min(slots, CUMO_MOST_SLOTS), itinerary->schedule.steps);
    self->piece_rows = cumo_min(cumo_ceil_div(PIECE_BYTES, cumo_max((int64_t)row_bytes, 1)), MOST_PIECE_ROWS);
}

static bool
allocate_slots(cumo_call *call, cumo_prefetcher *self)
{
    size_t bytes = self->slot_bytes * (size_t)self->slot_count;
    if (!cumo_memory_may_grow(call)) return false;
    if (self->place == CUMO_HOST) return (self->ring = cumo_memory_acquire(call, CUMO_HOST, bytes)) != NULL;
    self->twins = cumo_memory_acquire(call, self->place, bytes);
    self->ring = self->twins ? cumo_memory_acquire_mailbox(call, self->place, bytes) : NULL;
    return self->ring != NULL;
}

static bool
start_readers(cumo_call *call, cumo_prefetcher *self)
{
    int64_t pieces = self->slot_count * cumo_ceil_div(self->itinerary->schedule.start.rows, self->piece_rows);
    int64_t wanted = cumo_min(cumo_min(cumo_worker_count(), MOST_READERS), pieces);
    while (self->reader_count < wanted && cumo_thread_start(&self->readers[self->reader_count], read_ahead, self) == 0)
        self->reader_count++;
    return self->reader_count > 0 || cumo_fail(call, CUMO_ERROR_RUNTIME, "the system cannot start another thread");
}

cumo_prefetcher *
cumo_prefetch_start(cumo_call *call, int place, const cumo_itinerary *itinerary)
{
    cumo_prefetcher *self = malloc(sizeof *self);
    if (!self) return cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory");
    *self = (cumo_prefetcher){.itinerary = itinerary,
                              .place = place,
                              .process = getpid(),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .freed = PTHREAD_COND_INITIALIZER,
                              .filled = PTHREAD_COND_INITIALIZER};
    lay_out(self);
    if (allocate_slots(call, self) &&
        cumo_plain_backend_at(place)->feed(call, place, &(cumo_feed_job){.conveyor = &self->conveyor}) &&
        start_readers(call, self)) {
        return self;
    }
    cumo_prefetch_stop(self);
    cumo_prefetch_free(self);
    return NULL;
}

static int
next_slot(const cumo_prefetcher *self)
{
    return (int)(self->taking_step % self->slot_count);
}

bool
cumo_prefetch_is_ready(cumo_prefetcher *prefetcher)
{
    pthread_mutex_lock(&prefetcher->lock);
    bool is_ready = prefetcher->slots[next_slot(prefetcher)].is_ready;
    pthread_mutex_unlock(&prefetcher->lock);
    return is_ready;
}

void
cumo_prefetch_wait(cumo_prefetcher *prefetcher)
{
    pthread_mutex_lock(&prefetcher->lock);
    while (!prefetcher->slots[next_slot(prefetcher)].is_ready && !prefetcher->is_interrupted)
        pthread_cond_wait(&prefetcher->filled, &prefetcher->lock);
    prefetcher->is_interrupted = false;
    pthread_mutex_unlock(&prefetcher->lock);
}

void
cumo_prefetch_interrupt(cumo_prefetcher *prefetcher)
{
    pthread_mutex_lock(&prefetcher->lock);
    prefetcher->is_interrupted = true;
    pthread_cond_signal(&prefetcher->filled);
    pthread_mutex_unlock(&prefetcher->lock);
}

cumo_read_failure
cumo_prefetch_failure(const cumo_prefetcher *prefetcher)
{
    return prefetcher->slots[next_slot(prefetcher)].failure;
}

bool
cumo_prefetch_receive(cumo_call *call, cumo_prefetcher *prefetcher, cumo_batch *batch)
{
    int slot = next_slot(prefetcher);
    const cumo_error *error = &prefetcher->slots[slot].error;
    if (error->kind != CUMO_OK) return cumo_fail(call, error->kind, "%s", error->message);
    for (int i = 0; i < batch->column_count; i++) {
        if (prefetcher->itinerary->columns[i].segment_count > 0)
            batch->columns[i].source = twin_slot(prefetcher, slot) + prefetcher->column_starts[i];
    }
    return prefetcher->conveyor->receive(prefetcher->conveyor, slot, &call->error);
}

bool
cumo_prefetch_release(cumo_call *call, cumo_prefetcher *prefetcher)
{
    int slot = next_slot(prefetcher);
    if (!prefetcher->conveyor->release(prefetcher->conveyor, slot, &call->error)) return false;
    if (prefetcher->place != CUMO_HOST) cumo_stats.bytes_to_device += prefetcher->slot_bytes;
    pthread_mutex_lock(&prefetcher->lock);
    prefetcher->slots[slot].rows_read = 0;
    prefetcher->slots[slot].is_ready = false;
    prefetcher->taking_step++;
    pthread_mutex_unlock(&prefetcher->lock);
    pthread_cond_broadcast(&prefetcher->freed);
    return true;
}

bool
cumo_prefetch_is_inherited(const cumo_prefetcher *prefetcher)
{
    return prefetcher->process != getpid();
}

void
cumo_prefetch_stop(void *prefetcher)
{
    cumo_prefetcher *self = prefetcher;
    if (!cumo_prefetch_is_inherited(self)) {
        pthread_mutex_lock(&self->lock);
        self->is_stopping = true;
        pthread_mutex_unlock(&self->lock);
        pthread_cond_broadcast(&self->freed);
        for (int i = 0; i < self->reader_count; i++) pthread_join(self->readers[i], NULL);
    }
    if (self->conveyor) self->conveyor->close(self->conveyor);
}

void
cumo_prefetch_free(cumo_prefetcher *prefetcher)
{
    if (prefetcher->ring) cumo_pool_release(prefetcher->ring);
    if (prefetcher->twins) cumo_pool_release(prefetcher->twins);
    free(prefetcher);
}
