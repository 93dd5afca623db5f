/* What the binding's files share. A method converts its arguments, which may run any Ruby
 * code, and then hands a body to the engine. A body runs under the engine lock and may run
 * more than once, so it calls no Ruby and checks shapes itself. */
#ifndef CUMO_BINDING_H
#define CUMO_BINDING_H
#include <ruby.h>

#include "backend/backend.h"
#include "graph/array.h"
#include "kernel/op.h"
#include "ruby/stack.h"

/* init.c */
extern VALUE cumo_rb_module, cumo_rb_cuda, cumo_rb_narray, cumo_rb_classes[CUMO_DTYPE_COUNT];

/* The dtype of a dtype's class or subclass; false for any other class. */
bool cumo_rb_class_dtype(VALUE klass, cumo_dtype *dtype);

void cumo_rb_make_private(VALUE owner, const char *constant);

/* A private module of Cumo, for a library's Ruby code to call. */
VALUE cumo_rb_define_private_module(const char *name);

typedef VALUE (*cumo_rb_variadic)(int argc, VALUE *argv, VALUE self);

/* Defines a method on each dtype whose kind is in the mask. */
void cumo_rb_define_for_kinds(unsigned kinds, const char *name, cumo_rb_variadic function);

enum {
    CUMO_RB_BIT = 1 << CUMO_KIND_BIT,
    CUMO_RB_INTEGER = 1 << CUMO_KIND_SIGNED | 1 << CUMO_KIND_UNSIGNED,
    CUMO_RB_FLOAT = 1 << CUMO_KIND_FLOAT,
    CUMO_RB_COMPLEX = 1 << CUMO_KIND_COMPLEX,
    CUMO_RB_REAL = CUMO_RB_INTEGER | CUMO_RB_FLOAT,
    CUMO_RB_INEXACT = CUMO_RB_FLOAT | CUMO_RB_COMPLEX,
    CUMO_RB_NUMERIC = CUMO_RB_REAL | CUMO_RB_COMPLEX,
};

/* errors.c */
VALUE cumo_rb_error_class(cumo_error_kind kind);
void cumo_rb_set_error_class(cumo_error_kind kind, VALUE klass);
NORETURN(void cumo_rb_raise(const cumo_error *error));

/* engine.c */
typedef bool (*cumo_rb_body)(cumo_call *call, void *arguments);

/* Runs the body to success, collecting garbage and waiting for other threads as needed, or raises. */
void cumo_rb_run(cumo_rb_body body, void *arguments);

/* A body that gives back kept plans, the temporaries of replays, and the free chunks of every pool. */
bool cumo_rb_trim(cumo_call *call, void *unused);

/* runtime.c: opens the back end, or raises. */
const cumo_backend *cumo_rb_backend(void);

/* profiler.c */
typedef struct {
    int number; /* 0 when there is none. */
    char path[1024];
} cumo_rb_line;

/* The innermost line of Ruby that is not Cumo's own. Only after the first of these, which may run Ruby code. */
void cumo_rb_prepare_lines(void);
void cumo_rb_find_line(cumo_rb_line *line);

/* handle.c */
typedef struct cumo_rb_handle {
    cumo_object object;
    cumo_array *array; /* NULL until initialised. A bare scalar, for the result of coerce, until it is used as more. */
    VALUE base;        /* The array that owns a view's buffer, or a frozen view on the way to it; else nil. */
    cumo_dtype dtype : 8;
    bool inplace;
    cumo_axis_set marked_axes;
    struct cumo_rb_handle *next_dead;
} cumo_rb_handle;

typedef cumo_array *(*cumo_rb_maker)(cumo_call *call, void *arguments);

extern const rb_data_type_t cumo_rb_handle_type;

CUMO_INLINE bool
cumo_rb_is_array(VALUE object)
{
    return RB_TYPE_P(object, T_DATA) && RTYPEDDATA_P(object) && RTYPEDDATA_TYPE(object) == &cumo_rb_handle_type;
}

CUMO_INLINE cumo_rb_handle *
cumo_rb_handle_of(VALUE object)
{
    return cumo_rb_is_array(object) ? RTYPEDDATA_DATA(object) : rb_check_typeddata(object, &cumo_rb_handle_type);
}

/* Whether the array, or the one that it is a view of, is frozen. */
static inline bool
cumo_rb_is_frozen(VALUE array)
{
    VALUE base = ((const cumo_rb_handle *)RTYPEDDATA_DATA(array))->base;
    return RB_OBJ_FROZEN_RAW(array) || (!NIL_P(base) && RB_OBJ_FROZEN_RAW(base));
}

/* Valid until Ruby code next runs. Raises on an uninitialised array. */
const cumo_layout *cumo_rb_layout(VALUE object);

VALUE cumo_rb_allocate(VALUE klass, cumo_dtype dtype);

/* A new object of the dtype's class for what the maker returns. */
VALUE cumo_rb_make(cumo_rb_maker maker, void *arguments);

/* The same with no class, until the caller reveals it. */
VALUE cumo_rb_make_hidden(cumo_rb_maker maker, void *arguments);

/* The same for a view of `base`. */
VALUE cumo_rb_make_view(VALUE base, cumo_rb_maker maker, void *arguments);

/* Puts what the maker returns into an existing object. */
void cumo_rb_remake(VALUE object, cumo_rb_maker maker, void *arguments);

/* For bodies: each borrows the object's array. The second fails if it is frozen. */
cumo_array *cumo_rb_use(cumo_call *call, VALUE object);
cumo_array *cumo_rb_use_writable(cumo_call *call, VALUE object);
void cumo_rb_adopt(VALUE object, cumo_array *array);

/* Releases the arrays of collected objects. Needs the engine lock. */
void cumo_rb_bury_dead(void);

/* number.c */
typedef struct {
    VALUE array; /* nil for a number. */
    cumo_scalar number;
} cumo_rb_operand;

cumo_scalar cumo_rb_to_scalar(VALUE number, cumo_dtype dtype);

/* The number for one unpacked element. */
static inline __attribute__((always_inline)) VALUE
cumo_rb_number_at(const cumo_value *element, cumo_dtype dtype)
{
    switch (dtype) {
    case CUMO_INT8: return INT2FIX(element->int8);
    case CUMO_INT16: return INT2FIX(element->int16);
    case CUMO_INT32: return LONG2FIX(element->int32);
    case CUMO_INT64: return LL2NUM(element->int64);
    case CUMO_UINT16: return INT2FIX(element->uint16);
    case CUMO_UINT32: return LONG2FIX(element->uint32);
    case CUMO_UINT64: return ULL2NUM(element->uint64);
    case CUMO_HFLOAT:
    case CUMO_BFLOAT:
        return DBL2NUM(cumo_scalar_cast((cumo_scalar){dtype, {.uint16 = element->uint16}}, CUMO_DFLOAT).as.dfloat);
    case CUMO_SFLOAT: return DBL2NUM(element->sfloat);
    case CUMO_DFLOAT: return DBL2NUM(element->dfloat);
    case CUMO_SCOMPLEX: return rb_complex_raw(DBL2NUM(element->scomplex.re), DBL2NUM(element->scomplex.im));
    case CUMO_DCOMPLEX: return rb_complex_raw(DBL2NUM(element->dcomplex.re), DBL2NUM(element->dcomplex.im));
    default: return INT2FIX(element->uint8);
    }
}

static inline VALUE
cumo_rb_from_scalar(cumo_scalar scalar)
{
    return cumo_rb_number_at(&scalar.as, scalar.dtype);
}

/* Calls an inline function with the dtype first, as a constant if it is a common one, so that its loop tests none. */
#define CUMO_RB_WITH_DTYPE(dtype, function, ...)                   \
    ((dtype) == CUMO_DFLOAT   ? function(CUMO_DFLOAT, __VA_ARGS__) \
     : (dtype) == CUMO_SFLOAT ? function(CUMO_SFLOAT, __VA_ARGS__) \
     : (dtype) == CUMO_INT64  ? function(CUMO_INT64, __VA_ARGS__)  \
     : (dtype) == CUMO_INT32  ? function(CUMO_INT32, __VA_ARGS__)  \
     : (dtype) == CUMO_UINT8  ? function(CUMO_UINT8, __VA_ARGS__)  \
     : (dtype) == CUMO_BIT    ? function(CUMO_BIT, __VA_ARGS__)    \
                              : function(dtype, __VA_ARGS__))

/* The number for an element of packed host memory. */
CUMO_INLINE VALUE
cumo_rb_load_number(const char *memory, int64_t position, cumo_dtype dtype)
{
    cumo_value element;
    if (dtype == CUMO_BIT) return INT2FIX(memory[position >> 3] >> (position & 7) & 1);
    cumo_copy_element(&element, memory + position * (int64_t)cumo_dtype_size(dtype), dtype);
    return cumo_rb_number_at(&element, dtype);
}

/* Stores the commonest numbers in packed host memory, as cumo_rb_to_scalar would convert them, and runs no Ruby code.
 * False for any other value. */
CUMO_INLINE bool
cumo_rb_store_plainly(VALUE number, cumo_dtype dtype, void *memory, int64_t position)
{
    bool is_integer = FIXNUM_P(number) && FIX2LONG(number) == (int32_t)FIX2LONG(number);
    if (dtype == CUMO_DFLOAT || dtype == CUMO_SFLOAT) {
        if (!is_integer && !FLONUM_P(number)) return false;
        double real = is_integer ? (double)FIX2LONG(number) : RFLOAT_VALUE(number);
        if (dtype == CUMO_DFLOAT) ((double *)memory)[position] = real;
        if (dtype == CUMO_SFLOAT) ((float *)memory)[position] = (float)real;
        return true;
    }
    if (!is_integer || !cumo_dtype_is_integer(dtype)) return false;
    cumo_copy_element((char *)memory + position * (int64_t)cumo_dtype_size(dtype),
                      &(cumo_value){.int64 = FIX2LONG(number)}, dtype);
    return true;
}

/* Bounds on the integers that an operand holds, or that its floats would be cut to. */
typedef struct {
    __int128_t low, high;
} cumo_rb_range;

cumo_rb_range cumo_rb_range_of_dtype(cumo_dtype dtype);
cumo_rb_range cumo_rb_range_of(VALUE operand);
cumo_rb_range cumo_rb_range_union(cumo_rb_range a, cumo_rb_range b);

/* What `coerce` gives for a number: a 0-d array of `dtype` that remembers the number as it was. */
VALUE cumo_rb_coerce_number(VALUE number, cumo_dtype dtype);

/* The number behind such an array. Anything else stays as it is. */
VALUE cumo_rb_uncoerce(VALUE operand);

/* A foreign array imported, or a list settled, so that it can be looked at before it is converted. */
VALUE cumo_rb_import_operand(VALUE operand);

/* The dtype in which an array of `dtype` combines with any imported operand. */
cumo_dtype cumo_rb_promote(cumo_dtype dtype, VALUE operand);

/* Prepares any value as an operand of `dtype`. A Cumo array stays as it is, since kernels convert it. */
cumo_rb_operand cumo_rb_to_operand(VALUE value, cumo_dtype dtype);
cumo_array *cumo_rb_use_operand(cumo_call *call, const cumo_rb_operand *operand);

/* operation.c: the dtype in which the op must compute to see its operands' values, given the upcast table's.
 * It may replace an operand with an equivalent. `may_overflow` tells whether a result might not fit `dtype`. */
cumo_dtype cumo_rb_working_dtype(cumo_op op, cumo_dtype dtype, VALUE *operands, bool *may_overflow);

/* An op that gives the same results and that `dtype` can compute, or else the op itself. It may replace an operand,
 * also by the result of a first step, which `may_write` lets go into an inplace operand. */
cumo_op cumo_rb_equivalent_op(cumo_op op, cumo_dtype dtype, VALUE *operands, bool may_write);

/* Whether a float32 would turn the number, a part of it or one in the list into an infinity, or lose its digits on the
 * way to 0. */
bool cumo_rb_is_beyond_single(VALUE operand);

/* foreign.c: arrays that are not the engine's. */
extern VALUE cumo_rb_robject;

/* A Numo array as a Cumo one. Anything else stays as it is. */
VALUE cumo_rb_import(VALUE value);

extern const rb_data_type_t cumo_rb_objects_type;

static inline bool
cumo_rb_holds_objects(VALUE value)
{
    return RB_TYPE_P(value, T_DATA) && RTYPEDDATA_P(value) && RTYPEDDATA_TYPE(value) == &cumo_rb_objects_type;
}

/* Calls the method on `self` cast to RObject, as an RObject operand demands. */
VALUE cumo_rb_resend_as_objects(VALUE self, const char *method, int argc, const VALUE *argv);

/* objects/convert.c: an RObject's elements as an array of `dtype`. */
VALUE cumo_rb_from_objects(VALUE objects, cumo_dtype dtype);

/* join.c: one dense array of all the elements of a Ruby Array of arrays, in the given shape. */
VALUE cumo_rb_join_flat(VALUE arrays, cumo_dtype dtype, const cumo_shape *shape);

/* literal.c */

/* The lists with foreign arrays imported and enumerators, which may run only once, expanded. So may RObjects be. */
VALUE cumo_rb_settle_list(VALUE list, bool opens_objects);
bool cumo_rb_is_list(VALUE value);

/* The items of a range or an enumerator. Raises at once if no Array could hold them. */
VALUE cumo_rb_expand(VALUE sequence);

/* Converts a value as an item of a list is converted. */
cumo_scalar cumo_rb_item_to_scalar(VALUE item, cumo_dtype dtype);

/* The same, into packed host memory. */
CUMO_INLINE void
cumo_rb_store_item(VALUE item, cumo_dtype dtype, void *memory, int64_t position)
{
    if (!cumo_rb_store_plainly(item, dtype, memory, position))
        cumo_scalar_store(cumo_rb_item_to_scalar(item, dtype), memory, position);
}

/* Raises if no memory could hold so many items. */
void cumo_rb_check_room(double count, double bytes_each);

/* Gives a shape that is being measured this axis, with at least this extent. Returns whether the extent grew. */
bool cumo_rb_widen(cumo_shape *shape, int axis, int64_t extent);

/* A new array of nested lists. `shape` may be NULL; otherwise they are cut or padded to it. */
VALUE cumo_rb_from_list(VALUE list, cumo_dtype dtype, const cumo_shape *shape);

/* Calls `visit` with each number or array in a settled list. */
void cumo_rb_each_leaf(VALUE list, void (*visit)(VALUE leaf, void *state), void *state);

/* The shape that a settled list is stored as in a target: the target's, or its own if it is to be broadcast. */
cumo_shape cumo_rb_shape_to_store(VALUE list, cumo_shape target);

/* CUMO_DTYPE_COUNT when only RObject can hold the items. */
cumo_dtype cumo_rb_infer_dtype(VALUE list);

/* convert.c */
VALUE cumo_rb_cast(VALUE klass, VALUE value);
VALUE cumo_rb_store(VALUE self, VALUE value);
void cumo_rb_store_data(VALUE self, VALUE array); /* One just made of Ruby's data, on whichever device. */
cumo_shape cumo_rb_to_shape(int argc, const VALUE *argv);
VALUE cumo_rb_from_shape(cumo_shape shape);
VALUE cumo_rb_to_flat_list(VALUE array);

static inline int64_t
cumo_rb_integer_at(VALUE list, long index)
{
    Check_Type(list, T_ARRAY);
    return NUM2LL(rb_ary_entry(list, index));
}

/* bytes.c: room for packed elements. It lives on the stack, and the collector frees it if an exception skips the end.
 */
typedef struct {
    volatile VALUE string;
    cumo_value few[64];
} cumo_rb_bytes;

void *cumo_rb_bytes_start(cumo_rb_bytes *room, cumo_dtype dtype, int64_t count);
void cumo_rb_bytes_end(cumo_rb_bytes *room);
VALUE cumo_rb_from_bytes(cumo_dtype dtype, const cumo_shape *shape, const void *bytes);

/* binary.c */
VALUE cumo_rb_to_binary(VALUE self);

/* element.c: the indices are at most CUMO_MAX_RANK numbers. */
int64_t cumo_rb_locate(VALUE self, int count, const VALUE *indices);
VALUE cumo_rb_read_element(VALUE self, int count, const VALUE *indices);
void cumo_rb_write_scalar(VALUE self, int count, const VALUE *indices, cumo_scalar value);

/* positions.c: where `count` elements lie in storage, in row-major order from number `first`.
 * False if one of the layout's index tables is not on the host. Needs the engine lock. */
bool cumo_rb_list_positions(const cumo_layout *layout, int64_t first, int64_t count, int64_t *positions);

/* index.c */
VALUE cumo_rb_aref(int argc, VALUE *argv, VALUE self);
bool cumo_rb_are_coordinates(int count, const VALUE *indices);

/* A lone index of several dimensions holds flat indices, and lends its shape to the result. Otherwise nil. */
VALUE cumo_rb_grid_of_indices(int argc, const VALUE *argv);

/* A 0-d array's number in compatible mode; otherwise the array. */
VALUE cumo_rb_extract(VALUE array);

/* options.c */
typedef struct {
    cumo_axis_set axes;
    bool has_axes, keepdims, nan;
} cumo_rb_options;

/* Reads Numo's `*axes, axis:, keepdims:, nan:` for `self`, which may be nil, broadcast to at least `rank` axes. */
cumo_rb_options cumo_rb_read_options(int argc, const VALUE *argv, VALUE self, int rank);

/* elementwise.c: writes into an `inplace` operand if one fits and `may_write` is set. */
VALUE cumo_rb_apply(cumo_op op, cumo_dtype dtype, const VALUE *operands, bool may_write);

/* native.c */
cumo_op cumo_rb_to_op(VALUE symbol);
cumo_dtype cumo_rb_to_dtype(VALUE klass);
VALUE cumo_rb_take_text(char *text);           /* Frees it. NULL means that memory ran out. */
bool cumo_rb_are_same(VALUE one, VALUE other); /* Whether no trace could tell them apart. */
void cumo_rb_init_native(VALUE kernels);

void cumo_rb_init_errors(void);
void cumo_rb_init_engine(void);
void cumo_rb_init_runtime(void);
void cumo_rb_init_devices(void);
void cumo_rb_init_narray(void);
void cumo_rb_init_convert(void);
void cumo_rb_init_literal(void);
void cumo_rb_init_binary(void);
void cumo_rb_init_views(void);
void cumo_rb_init_iteration(void);
void cumo_rb_init_index(void);
void cumo_rb_init_elementwise(void);
void cumo_rb_init_math(void);
void cumo_rb_init_reductions(void);
void cumo_rb_init_generators(void);
void cumo_rb_init_foreign(void);
void cumo_rb_init_objects(void);
void cumo_rb_init_join(void);
void cumo_rb_init_bincount(void);
void cumo_rb_init_profiler(void);
void cumo_rb_init_replay(void);
void cumo_rb_init_linalg(void);
void cumo_rb_init_neural(void);
void cumo_rb_init_sparse(void);
void cumo_rb_init_launch(void);
void cumo_rb_init_random(void);
void cumo_rb_init_function(void);
void cumo_rb_init_exchange(void);
void cumo_rb_init_arrow(void);
void cumo_rb_init_feed(void);
void cumo_rb_init_files(void);
void cumo_rb_init_distributed(void);

#endif
