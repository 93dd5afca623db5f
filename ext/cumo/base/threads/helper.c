#include "base/threads/helper.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/threads/thread.h"
#include "base/thresholds.h"

typedef struct helper {
    cumo_work work;
    void *argument;
    bool is_compile;
    atomic_bool is_abandoned, is_done;
    struct helper *next_abandoned;
} helper;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t helper_ended = PTHREAD_COND_INITIALIZER;
static atomic_int running; /* In a forked child it goes on counting the parent's, which may have held locks. */
static helper *abandoned;  /* Those that still run. */

static void
forget_helpers(void)
{
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&helper_ended, NULL);
    abandoned = NULL;
}

/* The libraries' destructors would free what a routine is still using, or wait for it. The language has finished. */
static void
skip_destructors(int status, void *unused)
{
    fflush(NULL);
    _exit(status);
}

void
cumo_helpers_guard_exit(void)
{
    if (running > 0) on_exit(skip_destructors, NULL);
}

static void
guard_fork(void)
{
    pthread_atfork(NULL, NULL, forget_helpers);
}

static void
finish(helper *self)
{
    pthread_mutex_lock(&lock);
    bool was_abandoned = self->is_abandoned;
    helper **link = &abandoned;
    while (*link && *link != self) link = &(*link)->next_abandoned;
    if (*link) *link = self->next_abandoned;
    running -= !was_abandoned;
    self->is_done = true; /* From here on it may be freed. */
    pthread_cond_broadcast(&helper_ended);
    pthread_mutex_unlock(&lock);
    if (!was_abandoned) return;

    /* The program may make no further call, which would have freed the memory. */
    cumo_release_left_loans();
    running--;
}

static void *
help(void *argument)
{
    helper *self = argument;
    cumo_watch watch = {.is_recalled = &self->is_abandoned};
    cumo_watch_set(&watch);
    self->work(self->argument);
    cumo_watch_set(NULL);
    finish(self);
    return NULL;
}

/* Compiles are counted by themselves, so that none waits for a factorisation. */
static bool
must_wait(const helper *self)
{
    int count = 0;
    for (const helper *other = abandoned; other; other = other->next_abandoned)
        count += other->is_compile == self->is_compile;
    return count >= (self->is_compile ? CUMO_MAX_ABANDONED_COMPILES : CUMO_MAX_ABANDONED_ROUTINES);
}

static void
start_and_await(void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    helper *self = argument;
    pthread_once(&once, guard_fork);
    pthread_mutex_lock(&lock);
    while (must_wait(self) && !cumo_should_stop()) cumo_wait_briefly(&helper_ended, &lock);
    bool is_started = !cumo_should_stop() && cumo_thread_start_deep(help, self) == 0;
    running += is_started;
    while (is_started && !self->is_done && !cumo_should_stop()) cumo_wait_briefly(&helper_ended, &lock);
    if (is_started && !self->is_done) {
        self->is_abandoned = true;
        self->next_abandoned = abandoned;
        abandoned = self;
    }
    pthread_mutex_unlock(&lock);
    if (is_started) return;
    if (!cumo_should_stop()) self->work(self->argument);
    self->is_done = true;
}

static bool
is_done(int place, void *argument)
{
    return ((const helper *)argument)->is_done;
}

static bool
run_on_helper(cumo_call *call, size_t first_loan, cumo_work work, void *argument, bool is_compile)
{
    helper *self = cumo_scratch(call, sizeof *self);
    if (!self) return false;
    *self = (helper){.work = work, .argument = argument, .is_compile = is_compile};
    if (cumo_call_stoppable(call, start_and_await, self)) return true;
    if (!self->is_done) cumo_call_leave_loans(call, first_loan, is_done, 0, self);
    return false;
}

bool
cumo_call_on_helper(cumo_call *call, size_t first_loan, cumo_work work, void *argument)
{
    return run_on_helper(call, first_loan, work, argument, false);
}

bool
cumo_compile_on_helper(cumo_call *call, size_t first_loan, cumo_work work, void *argument)
{
    return run_on_helper(call, first_loan, work, argument, true);
}

static void *
help_alone(void *work)
{
    ((cumo_work)work)(NULL);
    running--;
    return NULL;
}

bool
cumo_start_helper(cumo_work work)
{
    running++;
    bool is_started = cumo_thread_start_deep(help_alone, (void *)work) == 0;
    running -= !is_started;
    return is_started;
}
