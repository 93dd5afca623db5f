/* A finished tape, with memory planned for its slots, which runs again and again. */
#ifndef CUMO_REPLAY_H
#define CUMO_REPLAY_H
#include "backend/tape.h"
#include "memory/storage.h"

/* What the replay knows of one of the tape's slots. */
typedef struct {
    int home; /* The slot whose memory it uses. Only those that are their own home have the rest. */
    bool is_used, is_written;

    size_t offset; /* Among the temporaries, or among the constants. */
    char *address; /* For the next run. The caller sets those of inputs and results. */
    char *bound;   /* What its references hold. */
    int twin;      /* For an input, the first that had its address when the graphs were made. */
    cumo_reference *references;
} cumo_cell;

/* Consecutive commands that are queued as one graph, or a single one that is not. */
typedef struct {
    int first, count;
    void *graph;
} cumo_command_batch;

typedef struct cumo_replay {
    cumo_tape tape;
    cumo_cell *cells; /* One for each slot. */
    int first_write;  /* The first command that writes to an input, or is an effect. */
    bool has_effects;

    int64_t most_elements; /* That a command works on, or INT64_MAX if only a device can run one. */

    cumo_storage *constants;
    size_t temporary_bytes;
    cumo_storage *temporaries;         /* Kept between runs while they are few, so that their addresses stay. */
    struct cumo_replay *older, **link; /* Among the replays that keep some. */

    const cumo_graph_functions *graphs;
    CUMO_LIST(cumo_command_batch) batches;
} cumo_replay;

/* A temporary that holds the last values of an input. */
typedef struct {
    int slot, input;
    size_t bytes;
} cumo_write_back;

/* Ends the recording, once the slots have their roles. The replay's tape is the call's. */
bool cumo_replay_plan(cumo_call *call, cumo_replay *replay, const cumo_write_back *writes, int count);

/* The cell whose memory a slot uses. */
static inline cumo_cell *
cumo_replay_cell(const cumo_replay *replay, int slot)
{
    while (replay->cells[slot].home != slot) slot = replay->cells[slot].home;
    return &replay->cells[slot];
}

/* Runs the commands, always at the same place. The caller has claimed the replay. The call commits itself before the
 * first write to an input, and after that no failure is of a kind that would make it run again. */
bool cumo_replay_run(cumo_call *call, cumo_replay *replay, int place);

void cumo_replay_clear(cumo_replay *replay);

/* Gives back the temporaries that replays keep. */
void cumo_replay_trim(void);

/* prune.c and share.c: the two halves of planning. The first leaves each slot's first and last command. */
typedef struct {
    int first, last;
} cumo_lifetime;

bool cumo_replay_prune(cumo_call *call, cumo_replay *replay, const cumo_write_back *writes, int count,
                       cumo_lifetime *lives);
bool cumo_replay_share_memory(cumo_call *call, cumo_replay *replay, const cumo_lifetime *lives);

#endif
