/* A back end's job, kept so that it can run again on other memory. */
#ifndef CUMO_COMMAND_H
#define CUMO_COMMAND_H
#include "backend/profile.h"
#include "base/list.h"

/* Waits for a flag of one byte, and fails if it is set. */
typedef struct {
    const void *flag;
    cumo_error *error;
} cumo_check;

typedef enum {
    CUMO_COMMAND_KERNEL,
    CUMO_COMMAND_PRODUCT,
    CUMO_COMMAND_SORT,
    CUMO_COMMAND_SCAN,
    CUMO_COMMAND_HISTOGRAM,
    CUMO_COMMAND_GROUP_SUM,
    CUMO_COMMAND_NEURAL,
    CUMO_COMMAND_SPARSE,
    CUMO_COMMAND_CHECK,
} cumo_command_kind;

/* One of a job's addresses, as a place in a numbered slot of memory. */
typedef struct cumo_reference {
    void **field;
    int slot;
    size_t offset;
    bool writes;
    struct cumo_command *command;
    struct cumo_reference *next; /* In a list of whoever is working on the slot. */
} cumo_reference;

typedef struct cumo_command {
    cumo_command_kind kind;
    union {
        cumo_phases kernel; /* It owns its programs, of which there may be just one. */
        cumo_product product;
        cumo_sort sort;
        cumo_scan scan;
        cumo_histogram histogram;
        cumo_group_sum group_sum;
        cumo_neural_job neural;
        cumo_sparse_job sparse;
        cumo_check check;
    } job;
    bool allows_tf32;
    cumo_origin origin;
    cumo_authors authors;
    CUMO_LIST(cumo_reference) references;

    int parameter; /* If it stores one of a run's numbers: which, from 1. */
    int number;
    CUMO_LIST(int) dependencies; /* Earlier commands that must end first. Any others may run beside it. */
    bool has_changed;            /* An address or a scalar has, since it last ran. */
    bool moves;                  /* Its addresses differ from run to run. */
} cumo_command;

/* Calls `visit` for each address field of the job that is not NULL, until that fails. */
bool cumo_command_each_address(cumo_command *command, bool (*visit)(void *context, void **field, bool writes),
                               void *context);

bool cumo_command_run(cumo_call *call, int place, const cumo_command *command);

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
