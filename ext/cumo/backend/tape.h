/* The back end of the place CUMO_TRACED. It runs nothing: it keeps each kernel and job on the call's tape.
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
    int source;                /* If its only writer copies all of a constant into it, that slot; otherwise -1. */
    cumo_launch_number writer; /* For Cumo.explain, in a run. */
} cumo_slot;

typedef struct cumo_tape {
    CUMO_LIST(cumo_command *) commands;
    CUMO_LIST(cumo_slot) slots;
} cumo_tape;

const cumo_backend *cumo_tape_backend(const cumo_backend *real);

int cumo_tape_slot_at(const void *address);

/* A new slot's address. */
void *cumo_tape_add_slot(cumo_call *call, size_t bytes);

/* An address field of a job, and the array behind it. */
typedef struct {
    size_t offset; /* In the description. */
    bool writes, fills;
    cumo_dtype dtype;
    int64_t size;
} cumo_job_field;

typedef struct {
    cumo_primitive primitive;
    bool is_effect;
    const void *description; /* With its addresses filled in. */
    size_t description_bytes;
    const cumo_job_field *fields;
    int field_count;
} cumo_traced_job;

/* Jobs come this way, and not through the back end's functions, which do not say where their addresses are. */
bool cumo_tape_add_job(cumo_call *call, const cumo_traced_job *job);

/* Adds to what Cumo.explain will tell of the last command. `stored` is the memory that a store is about, or NULL.
 * The fact is lost if memory runs out. */
void cumo_tape_add_fact(cumo_call *call, cumo_fact fact, const void *stored);

bool cumo_tape_add_copy(cumo_call *call, int target, int source, size_t bytes);

/* Adds a kernel that stores its only scalar, which may change between runs. */
cumo_command *cumo_tape_add_number(cumo_call *call, void *target, cumo_dtype dtype);

/* The error's message gains the call's line. */
bool cumo_tape_add_check(cumo_call *call, const void *flag, const cumo_error *error);

void cumo_tape_clear(cumo_tape *tape);

#endif
