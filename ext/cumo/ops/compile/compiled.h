/* A compiled block: what was traced of it, and how arrays from outside become its inputs and its results.
 *
 * While it is traced, each buffer from outside has a placeholder at CUMO_TRACED, so the ordinary engine records and
 * schedules the block's work, and the outside is left as it is. A run binds the real memory to the tape's slots. */
#ifndef CUMO_COMPILED_H
#define CUMO_COMPILED_H
#include <stddef.h>

#include "graph/range.h"
#include "runtime/replay/replay.h"

/* A dense run of a buffer from outside. */
typedef struct {
    cumo_array *captured; /* All of a buffer that the block reached by itself. NULL if only arguments lead to it. */
    cumo_dtype dtype;
    int64_t count;
    int slot;
    bool has_values;
    cumo_buffer *placeholder; /* While it is traced. */

    cumo_array *bound; /* In a run. */
} cumo_input;

/* An array over an input or an output. `number` is -1 if it has no elements. */
typedef struct {
    cumo_dtype dtype;
    cumo_layout *layout; /* From the start of that. */
    int number;
    bool is_input;
} cumo_endpoint;

/* Memory that each run makes anew. */
typedef struct {
    cumo_dtype dtype;
    int64_t count;
    int slot;
    cumo_known known;
} cumo_output;

/* Elements of an input that serve as indices. A run checks them before it starts, which seldom takes a wait. */
typedef struct {
    cumo_endpoint indices;
    int64_t extent;
} cumo_index_use;

typedef struct {
    cumo_dtype dtype;
    int slot;
    cumo_command *command; /* NULL if nothing needs it. */
} cumo_number;

/* A parameter of a user's kernel that takes one of the numbers. */
typedef struct {
    cumo_command *command;
    cumo_parameter *parameter;
} cumo_number_use;

typedef struct cumo_compiled {
    cumo_object object;
    cumo_claim claim;
    cumo_replay replay;
    void *owner;              /* The binding's. */
    uint32_t trace;           /* Its number, which the buffers that are made in it carry. */
    bool takes_whole_buffers; /* Arguments may then overlap, but must lie where they lay when it was traced. */
    bool is_finished, has_run;
    int place;

    CUMO_LIST(cumo_input) inputs;
    CUMO_LIST(cumo_endpoint) arguments;
    CUMO_LIST(cumo_endpoint) results;
    CUMO_LIST(cumo_output) outputs;
    CUMO_LIST(cumo_index_use) index_uses;
    CUMO_LIST(cumo_number) numbers;
    CUMO_LIST(cumo_number_use) number_uses;
    void *captures; /* A search tree of what the block has reached. */
} cumo_compiled;

/* What the call is tracing. */
static inline cumo_compiled *
cumo_tracing(const cumo_call *call)
{
    return (cumo_compiled *)((char *)call->tape - offsetof(cumo_compiled, replay.tape));
}

/* trace.c. All but the first take a call that has entered the trace. */
cumo_compiled *cumo_compiled_new(cumo_call *call, bool takes_whole_buffers);
void cumo_compiled_enter(cumo_call *call, cumo_compiled *compiled);

/* Each gives the placeholder of an array from outside. The second also says whether this user is new to the array. */
cumo_array *cumo_trace_argument(cumo_call *call, cumo_array *array);
cumo_array *cumo_trace_capture(cumo_call *call, cumo_array *array, uintptr_t user, bool *is_new);

/* An array without axes, whose value each run gives. */
cumo_array *cumo_trace_number(cumo_call *call, cumo_dtype dtype);

/* Makes a parameter of a user's kernel follow an array that cumo_trace_number gave. */
bool cumo_trace_parameter(cumo_call *call, const cumo_array *number, cumo_parameter *parameter);

/* Whether the indices are an input's own elements, which a run can check beforehand. If so, it will. */
bool cumo_trace_checks_indices(cumo_call *call, const cumo_array *indices, int64_t extent, bool *checks);

bool cumo_trace_finish(cumo_call *call, cumo_array *const *results, int count);

/* For an array that was made in another trace than the call's: fails unless it has values, and so is an ordinary one.
 */
bool cumo_leave_trace(cumo_call *call, cumo_array *array);

/* The part of its buffer that an argument is bound by, and the argument's layout in that part. */
cumo_array *cumo_compiled_window(cumo_call *call, const cumo_compiled *compiled, cumo_array *array,
                                 cumo_layout **layout);

/* run.c. If the arguments do not fit the trace, these do nothing, and `fits` is false. */
bool cumo_compiled_fits(cumo_call *call, cumo_compiled *compiled, cumo_array *const *arguments, bool *fits);
bool cumo_compiled_run(cumo_call *call, cumo_compiled *compiled, cumo_array *const *arguments,
                       const cumo_scalar *numbers, cumo_array **results, bool *fits);

#endif
