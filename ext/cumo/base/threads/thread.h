/* The engine's own threads. They block every signal, since those belong to the interpreter's threads. */
#ifndef CUMO_THREAD_H
#define CUMO_THREAD_H
#include <pthread.h>

/* Returns 0 or an errno value. The caller joins `thread`; if that is NULL, the thread is detached. */
int cumo_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

/* The same for a detached thread that may recurse deeply. If such a stack cannot be had, it gets the usual one. */
int cumo_thread_start_deep(void *(*run)(void *argument), void *argument);

#endif
