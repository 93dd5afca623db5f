/* A back end's job, kept so that it can run again on other memory. */
#ifndef CUMO_COMMAND_H
#define CUMO_COMMAND_H
#include "backend/profile.h"
#include "base/list.h"
#include "graph/primitive.h"

/* Waits for a flag of one byte, and fails if it is set. */
typedef struct {
    const void *flag;
    cumo_error *error;
} cumo_check;

/* Each primitive is a kind too, with its own number. */
#define CUMO_COMMAND_ID(id, ...) CUMO_COMMAND_##id,
typedef enum { CUMO_EACH_PRIMITIVE(CUMO_COMMAND_ID) CUMO_COMMAND_KERNEL, CUMO_COMMAND_CHECK } cumo_command_kind;
#undef CUMO_COMMAND_ID

/* One of a job's addresses, as a place in a numbered slot of memory. */
typedef struct cumo_reference {
    void **field;
    int slot;
    size_t offset;
    bool writes;
    struct cumo_command *command;
    struct cumo_reference *next; /* In a list of whoever is working on the slot. */
    bool fills;                  /* It is a job's, which reads nothing there. */
} cumo_reference;

/* What Cumo.explain tells of a command each time that it runs. */
typedef struct {
    cumo_fact fact;
    int slot; /* That a store is about; otherwise -1. */
} cumo_command_fact;

typedef struct cumo_command {
    cumo_command_kind kind;
    bool is_effect; /* It runs even if nothing reads what it writes, and only once in a call. */
    bool allows_tf32;
    cumo_origin origin;
    cumo_authors authors;
    CUMO_LIST(cumo_reference) references;
    CUMO_LIST(cumo_command_fact) facts;

    int parameter; /* If it stores one of a run's numbers: which, from 1. */
    int number;
    CUMO_LIST(int) dependencies; /* Earlier commands that must end first. Any others may run beside it. */
    bool has_changed;            /* An address or a scalar has, since it last ran. */
    bool moves;                  /* Its addresses differ from run to run. */

    /* The kind's struct, which may be another than these, and longer. */
    union {
        cumo_phases kernel; /* It owns its programs, of which there may be just one. */
        cumo_check check;
        cumo_product product;
        cumo_linalg_job linalg;
        cumo_launch_job launch;
    } job;
} cumo_command;

/* Hands a primitive's struct to the back end, and counts the launch. */
bool cumo_run_primitive(cumo_call *call, cumo_primitive primitive, int place, const void *description);

/* Does beforehand what an effect may fail at, such as compiling it. */
bool cumo_command_prepare(cumo_call *call, int place, const cumo_command *command);

/* Each run of a user's checked kernel is a new launch to memory/fault.h. cumo_command_run does this itself. */
bool cumo_command_renew_checks(cumo_call *call, int place, cumo_command *command);

bool cumo_command_run(cumo_call *call, int place, cumo_command *command);

void cumo_command_free(cumo_command *command);

/* What a back end offers if it can queue many commands at the cost of one. */
typedef struct cumo_graph_functions {
    /* Tells whether a graph can hold the command, and loads what it needs. */
    bool (*accepts)(cumo_call *call, int place, const cumo_command *command, bool *accepts);

    /* The commands have consecutive numbers, and outlive the graph. This compiles and allocates all that they need. */
    void *(*make)(cumo_call *call, int place, cumo_command *const *commands, int count);

    /* Takes up the changes of kernels, and queues the commands. No other command has changed. */
    bool (*run)(cumo_call *call, void *graph);

    /* Needs the engine lock, and no call. */
    void (*destroy)(void *graph);
} cumo_graph_functions;

#endif
