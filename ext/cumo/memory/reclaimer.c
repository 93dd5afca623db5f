#include "memory/reclaimer.h"

#include <time.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/threads/thread.h"
#include "base/thresholds.h"
#include "memory/memory.h"

#define LONGEST_IDLE_SECONDS (CUMO_MOST_IDLE_ROUNDS * CUMO_RECLAIM_MILLISECONDS / 1e3)

static void (*release_garbage)(cumo_call *call);
static cumo_pool *pool;
static bool is_running;
static atomic_bool is_stopped;
static int idle_rounds = CUMO_FEWEST_IDLE_ROUNDS;

/* The last time that much was given back, until the pool has had to take as much again. */
static struct {
    double time; /* 0 if there is none. */
    size_t cold_bytes;
} last_release;

/* A loop that pauses would pay for fresh pages in every cycle. So memory that is soon wanted again stays longer. */
static void
adapt_patience(void)
{
    if (last_release.time == 0 || pool->cold_bytes - last_release.cold_bytes < CUMO_RECLAIM_BYTES) return;
    bool was_premature = cumo_now() - last_release.time < LONGEST_IDLE_SECONDS;
    idle_rounds =
        was_premature ? (int)cumo_min(2 * (int64_t)idle_rounds, CUMO_MOST_IDLE_ROUNDS) : CUMO_FEWEST_IDLE_ROUNDS;
    last_release.time = 0;
}

static void
release_idle_memory(void)
{
    size_t discarded_bytes = pool->discarded_bytes;
    adapt_patience();
    cumo_pool_release_idle(pool, idle_rounds);
    if (pool->discarded_bytes - discarded_bytes < CUMO_RECLAIM_BYTES) return;
    last_release.time = cumo_now();
    last_release.cold_bytes = pool->cold_bytes;
}

static void *
reclaim(void *unused)
{
    for (bool goes_on = true; goes_on;) {
        nanosleep(&(struct timespec){.tv_nsec = CUMO_RECLAIM_MILLISECONDS * 1000000L}, NULL);
        if (is_stopped) break;
        cumo_call call = {0};
        cumo_call_begin(&call, 0, false);
        call.keeps_lock = true;
        if (!is_stopped) release_garbage(&call);
        release_idle_memory();
        goes_on = is_running = pool->total_bytes >= CUMO_RECLAIM_BYTES;
        cumo_call_end(&call);
    }
    return NULL;
}

void
cumo_reclaimer_start_if_needed(void)
{
    if (!is_running && pool->total_bytes >= CUMO_RECLAIM_BYTES)
        is_running = cumo_thread_start(NULL, reclaim, NULL) == 0;
}

void
cumo_reclaimer_stop(void)
{
    cumo_engine_lock();
    is_stopped = true;
    cumo_engine_unlock();
}

static void
forget_thread(void)
{
    is_running = false;
}

void
cumo_reclaimer_init(void (*release_collected)(cumo_call *call))
{
    release_garbage = release_collected;
    pool = cumo_memory_pool(CUMO_HOST);
    pthread_atfork(NULL, NULL, forget_thread);
}
