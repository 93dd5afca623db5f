/* The back end of the place CUMO_TRACED. It runs nothing: it keeps each job on the call's tape, as a command.
 *
 * That place's memory does not exist. Each block there is a slot of the tape, and its address holds the slot's number.
 * Whatever would bring values back from there fails with CUMO_ERROR_TRACE. */
#ifndef CUMO_TAPE_H
#define CUMO_TAPE_H
#include "backend/command.h"

#define CUMO_MOST_COMMANDS 20000

typedef enum {
    CUMO_SLOT_TEMPORARY,
    CUMO_SLOT_CONSTANT,
    CUMO_SLOT_INPUT, /* The memory of this and the next is given at each run. */
    CUMO_SLOT_RESULT,
} cumo_slot_role;

typedef struct {
    cumo_slot_role role;
    size_t bytes;
    void *constant; /* Its bytes. */
    int writers;
    int source; /* If its only writer copies all of a constant into it, that slot; otherwise -1. */
} cumo_slot;

typedef struct cumo_tape {
    CUMO_LIST(cumo_command *) commands;
    CUMO_LIST(cumo_slot) slots;
} cumo_tape;

const cumo_backend *cumo_tape_backend(const cumo_backend *real);

int cumo_tape_slot_at(const void *address);

/* A new slot's address. */
void *cumo_tape_add_slot(cumo_call *call, size_t bytes);

bool cumo_tape_add_copy(cumo_call *call, int target, int source, size_t bytes);

/* Adds a kernel that stores its only scalar, which may change between runs. */
cumo_command *cumo_tape_add_number(cumo_call *call, void *target, cumo_dtype dtype);

/* The error's message gains the call's line. */
bool cumo_tape_add_check(cumo_call *call, const void *flag, const cumo_error *error);

void cumo_tape_clear(cumo_tape *tape);

#endif
