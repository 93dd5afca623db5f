/* Where the binding meets the numbers of a compiled block that differ from call to call. lib/cumo/compile has their
 * methods, so each function here but the first runs Ruby code. */
#ifndef CUMO_RB_STAND_IN_H
#define CUMO_RB_STAND_IN_H
#include "ops/routines/draw.h"
#include "ruby/binding.h"

extern VALUE cumo_rb_stand_in_class;

static inline bool
cumo_rb_is_stand_in(VALUE value)
{
    return RB_TYPE_P(value, T_OBJECT) && RTEST(rb_obj_is_kind_of(value, cumo_rb_stand_in_class));
}

/* A number of the class that the stand-in has in every call. Any other value stays as it is. */
static inline VALUE
cumo_rb_example(VALUE value)
{
    return cumo_rb_is_stand_in(value) ? rb_funcall(value, rb_intern("example"), 0) : value;
}

/* The stand-in as a 0-d array of that dtype, which nothing may write. */
VALUE cumo_rb_stand_in_operand(VALUE stand_in, cumo_dtype dtype);

/* For an op on integers of `dtype`: a 0-d array or a number that holds the value, which `dtype` may not. */
VALUE cumo_rb_stand_in_by_value(VALUE stand_in, cumo_dtype dtype, bool is_divisor);

/* Whether one at least is a stand-in, and `low` is at most `high` in every call that the trace serves. */
bool cumo_rb_are_ordered_stand_ins(VALUE low, VALUE high);

/* CUMO_DTYPE_COUNT when only RObject could hold it. */
cumo_dtype cumo_rb_stand_in_dtype(VALUE stand_in);

/* Raises TraceError, with the user's line. */
void cumo_rb_refuse_in_trace(const char *message);

/* Whether the index is a stand-in, or a range that has one at an end. */
bool cumo_rb_is_moving_index(VALUE index);

/* Whether this fiber is tracing and the array has an index table, whose entries only a replay may know. */
bool cumo_rb_is_gathered_in_trace(VALUE array);

/* The view for such indices or such an array, or its only element. Compile::Subscripts lists the uses. */
VALUE cumo_rb_select_moving(VALUE self, int count, const VALUE *indices, const char *use);

/* Under a trace, stores a number through masks without listing their places. False if this is no such store. */
bool cumo_rb_fill_masked(VALUE self, int count, const VALUE *indices, VALUE value);

/* What a traced mask selects: see lib/cumo/compile/masked.rb. */
extern VALUE cumo_rb_masked_class;

static inline bool
cumo_rb_is_masked(VALUE value)
{
    return RB_TYPE_P(value, T_OBJECT) && RBASIC_CLASS(value) == cumo_rb_masked_class;
}

/* Qundef unless this fiber is tracing, and one of the indices is a traced mask. */
VALUE cumo_rb_take_masked(VALUE self, int count, const VALUE *indices);
void cumo_rb_store_masked(VALUE self, int count, const VALUE *indices, VALUE masked);

/* A place among the random bits. Under a trace, `seed` and `first` are 0-d arrays that each replay fills; else nil. */
typedef struct {
    cumo_random_stream fixed;
    VALUE seed, first;
} cumo_rb_stream;

/* `place` is the seed, the first block and the values to skip, each a number or a stand-in. */
cumo_rb_stream cumo_rb_to_stream(const VALUE *place, cumo_op op, cumo_dtype dtype);

/* Under a trace: takes `size` values of one kind from the stream of NArray#rand. */
cumo_rb_stream cumo_rb_take_traced_stream(int kind, int64_t size, cumo_op op, cumo_dtype dtype);

/* For bodies. */
bool cumo_rb_use_stream(cumo_call *call, const cumo_rb_stream *given, cumo_random_stream *stream);

/* These define the functions of Compile::Native. */
void cumo_rb_init_stand_in(void);
void cumo_rb_init_compiled_call(VALUE compile, VALUE native);

#endif
