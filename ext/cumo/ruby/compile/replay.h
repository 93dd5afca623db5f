/* What the rest of the binding needs of a block that is being traced for Cumo.compile. */
#ifndef CUMO_RB_REPLAY_H
#define CUMO_RB_REPLAY_H
#include "base/threads/inbox.h"
#include "ops/compile/compiled.h"
#include "ruby/binding.h"

/* The replay that this fiber is tracing, or NULL. */
struct cumo_rb_replay *cumo_rb_tracing(void);

void cumo_rb_enter_trace(cumo_call *call, struct cumo_rb_replay *own);

/* cumo_rb_use, for an array that was not made in the call's trace, or that was made in one when the call has none. */
cumo_array *cumo_rb_use_across_traces(cumo_call *call, VALUE object);

/* Whether this fiber is tracing and the array's values follow from the block's inputs, so that it has none yet. */
bool cumo_rb_is_traced(VALUE array);

/* Keeps the object alive for as long as the replay that this fiber is tracing. */
void cumo_rb_keep_for_replay(VALUE object);

/* What stands for the number in a traced array without axes. */
VALUE cumo_rb_stand_in(VALUE array);

/* Replays that were collected. Burying them needs the engine lock. */
extern cumo_inbox cumo_rb_dead_replays;
void cumo_rb_bury_dead_replays(void);

#endif
