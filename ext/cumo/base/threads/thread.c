#include "base/threads/thread.h"

#include <signal.h>

#include "base/thresholds.h"

/* Only the pages that are used take memory. */
#define DEEP_STACK_BYTES CUMO_MIB(256)

static int
start(pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *argument), void *argument)
{
    sigset_t all;
    sigset_t previous;
    pthread_t detached;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int code = pthread_create(thread ? thread : &detached, options, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (code == 0 && !thread) pthread_detach(detached);
    return code;
}

int
cumo_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    return start(thread, NULL, run, argument);
}

int
cumo_thread_start_deep(void *(*run)(void *argument), void *argument)
{
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, DEEP_STACK_BYTES);
    int code = start(NULL, &options, run, argument);
    pthread_attr_destroy(&options);
    return code == 0 ? 0 : start(NULL, NULL, run, argument);
}
