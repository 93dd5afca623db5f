/* How long work learns that it should stop. The work asks; nothing is ever stopped from outside. */
#ifndef CUMO_INTERRUPT_H
#define CUMO_INTERRUPT_H
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* What one stretch of stoppable work looks out for. Each source may be NULL. */
typedef struct {
    const atomic_bool *is_recalled;
    bool (*is_interrupted)(const void *subject); /* Any thread may call it. */
    const void *subject;
    bool was_interrupted;    /* Before the work began. */
    atomic_bool has_stopped; /* Some part of the work was told to stop, so its results are worthless. */
} cumo_watch;

/* Sets what this thread looks out for; NULL when its work must finish. */
void cumo_watch_set(cumo_watch *watch);
cumo_watch *cumo_watch_current(void);

/* Whether this thread's work should return at once. Takes a few nanoseconds, and stays true once it has been. */
bool cumo_should_stop(void);

/* pthread_cond_wait, but returns soon enough for the caller to ask again whether it should stop. */
void cumo_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

/* Takes a lock that long work may be holding. False, without it, if this thread's work should stop. */
bool cumo_lock_unless_stopped(pthread_mutex_t *lock);

#endif
