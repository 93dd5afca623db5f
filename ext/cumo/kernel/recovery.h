/* A sum of doubles may overflow on the way although its result fits. A device adds each term at two scales, since it
 * waits on memory anyway. That would slow the host, which looks at its totals and goes over the terms again if it must.
 */
#ifndef CUMO_RECOVERY_H
#define CUMO_RECOVERY_H
#include "kernel/program.h"

/* Turns a copy of a program that has `unguarded_sums` into the one to run after it. That adds their terms with a step
 * taken out (formulas/range.h), and replaces only the results that are not finite. */
void cumo_program_make_recovery(cumo_program *program);

#endif
