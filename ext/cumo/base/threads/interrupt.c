#include "base/threads/interrupt.h"

#include <time.h>

#define BRIEF_NANOSECONDS 10000000
#define NANOSECONDS_A_SECOND 1000000000

static _Thread_local cumo_watch *current;

void
cumo_watch_set(cumo_watch *watch)
{
    current = watch;
}

cumo_watch *
cumo_watch_current(void)
{
    return current;
}

bool
cumo_should_stop(void)
{
    cumo_watch *watch = current;
    if (!watch) return false;
    bool stops = watch->was_interrupted || atomic_load_explicit(&watch->has_stopped, memory_order_relaxed) ||
                 (watch->is_recalled && atomic_load_explicit(watch->is_recalled, memory_order_relaxed)) ||
                 (watch->is_interrupted && watch->is_interrupted(watch->subject));
    if (stops) atomic_store(&watch->has_stopped, true);
    return stops;
}

static struct timespec
shortly(void)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += BRIEF_NANOSECONDS;
    end.tv_sec += end.tv_nsec / NANOSECONDS_A_SECOND;
    end.tv_nsec %= NANOSECONDS_A_SECOND;
    return end;
}

void
cumo_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    struct timespec end = shortly();
    pthread_cond_timedwait(condition, lock, &end);
}

bool
cumo_lock_unless_stopped(pthread_mutex_t *lock)
{
    while (!cumo_should_stop()) {
        struct timespec end = shortly();
        if (pthread_mutex_timedlock(lock, &end) == 0) return true;
    }
    return false;
}
