/* Numbers for Ruby's threads, so that the engine can tell each of them of a kernel's fault once. */
#ifndef CUMO_THREAD_NUMBER_H
#define CUMO_THREAD_NUMBER_H
#include <stdint.h>

/* Until this is called, every thread's number is 0, and costs nothing to find. */
void cumo_rb_start_numbering_threads(void);

uint64_t cumo_rb_thread_number(void);

#endif
