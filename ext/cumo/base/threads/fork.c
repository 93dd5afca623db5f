#include "base/threads/fork.h"

#include <pthread.h>

#include "base/threads/call.h"

/* It prefers the fork, which busy threads would otherwise starve. */
static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/* The handlers run once for each time that they were registered. */
static _Thread_local int depth;

static void
prepare(void)
{
    if (depth++ > 0) return;
    cumo_engine_lock();
    pthread_rwlock_wrlock(&gate);
}

static void
resume_parent(void)
{
    if (--depth > 0) return;
    pthread_rwlock_unlock(&gate);
    cumo_engine_unlock();
}

static void
start_child(void)
{
    if (--depth > 0) return;
    gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    cumo_engine_unlock();
}

void
cumo_fork_guard(void)
{
    pthread_atfork(prepare, resume_parent, start_child);
}

void
cumo_fork_forbid(void)
{
    pthread_rwlock_rdlock(&gate);
}

void
cumo_fork_allow(void)
{
    pthread_rwlock_unlock(&gate);
}

bool cumo_devices_are_lost;

static void
lose_devices(void)
{
    cumo_devices_are_lost = true;
}

void
cumo_fork_loses_devices(void)
{
    pthread_atfork(NULL, NULL, lose_devices);
}
