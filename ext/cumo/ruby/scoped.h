/* The settings that a block can change for its own length: the current device, TF32, and what is being traced.
 * A block's value is kept on its fiber, so it reaches no other thread or fiber, however their blocks overlap. */
#ifndef CUMO_RB_SCOPED_H
#define CUMO_RB_SCOPED_H
#include "ruby/binding.h"

/* Each yields with the setting changed, and gives the block's value. */
VALUE cumo_rb_yield_on_device(int device);
VALUE cumo_rb_yield_with_tf32(bool allowed);

/* Calls the function with the replay as the one that this fiber is tracing. */
void cumo_rb_run_tracing(VALUE replay, VALUE (*function)(VALUE), VALUE argument);

VALUE cumo_rb_current_replay(void); /* Or nil. */
int cumo_rb_current_device(void);
void cumo_rb_set_current_device(int device);
bool cumo_rb_allows_tf32(void);

void cumo_rb_init_scoped(void);

#endif
