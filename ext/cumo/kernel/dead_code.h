/* Takes stores out of a program, with all that only they need. */
#ifndef CUMO_DEAD_CODE_H
#define CUMO_DEAD_CODE_H
#include "kernel/program.h"

/* `is_dead` has an entry for each access. `numbers` gets the new number of each, or -1 if it has gone. */
void cumo_program_drop_stores(cumo_program *program, const bool *is_dead, int *numbers);

#endif
