/* [], []=, slice and at. */
#include "base/settings.h"
#include "ops/subscript.h"
#include "ops/write.h"
#include "ruby/binding.h"
#include "ruby/compile/replay.h"
#include "ruby/compile/stand_in.h"

/* Room for a subscript on every axis, as many new axes, and one for the rest. */
#define MAX_SUBSCRIPTS (2 * CUMO_MAX_RANK + 1)
#define INDICES_BETWEEN_INTERRUPTS 4096

static bool
is_coordinate(VALUE index)
{
    return RB_INTEGER_TYPE_P(index) || RB_FLOAT_TYPE_P(index);
}

bool
cumo_rb_are_coordinates(int count, const VALUE *indices)
{
    for (int i = 0; i < count; i++) {
        if (!is_coordinate(indices[i])) return false;
    }
    return count <= CUMO_MAX_RANK;
}

typedef struct {
    VALUE self;
    enum { DROPS_AXES, TAKES_A_STORE, TAKES_A_LIST, KEEPS_AXES, PAIRS_UP } mode;
    int count;
    cumo_axis_set marked;
    cumo_subscript subscripts[MAX_SUBSCRIPTS];
    VALUE owners[MAX_SUBSCRIPTS]; /* An index array, or the String that holds a list. */
} selection;

static const struct {
    const char *name;
    cumo_subscript_kind kind;
} named[] = {
    {"new", CUMO_SUBSCRIPT_NEW},         {"-", CUMO_SUBSCRIPT_NEW},    {"*", CUMO_SUBSCRIPT_ALL},
    {"all", CUMO_SUBSCRIPT_ALL},         {"~", CUMO_SUBSCRIPT_REST},   {"rest", CUMO_SUBSCRIPT_REST},
    {"+", CUMO_SUBSCRIPT_MARK},          {"sum", CUMO_SUBSCRIPT_MARK}, {"reduce", CUMO_SUBSCRIPT_MARK},
    {"reverse", CUMO_SUBSCRIPT_REVERSE},
};

#define NAMED_COUNT (sizeof named / sizeof *named)
static VALUE symbols[NAMED_COUNT];

static cumo_subscript_kind
kind_of_symbol(VALUE symbol)
{
    for (size_t i = 0; i < NAMED_COUNT; i++) {
        if (symbol == symbols[i]) return named[i].kind;
    }
    rb_raise(rb_eIndexError, "%+" PRIsVALUE " is not an index", symbol);
}

static inline void
read_range(VALUE range, const rb_arithmetic_sequence_components_t *parts, cumo_subscript *subscript)
{
    *subscript = (cumo_subscript){.kind = CUMO_SUBSCRIPT_RANGE,
                                  .has_first = !NIL_P(parts->begin),
                                  .has_last = !NIL_P(parts->end),
                                  .excludes_last = parts->exclude_end};
    subscript->step = NUM2LL(parts->step);
    if (subscript->has_first) subscript->first = NUM2LL(parts->begin);
    if (subscript->has_last) subscript->last = NUM2LL(parts->end);
    if (subscript->step == 0)
        rb_raise(rb_eArgError, "the step of %+" PRIsVALUE " must be a whole number other than 0", range);
}

static cumo_subscript
read_list(VALUE list, VALUE *owner)
{
    long count = RARRAY_LEN(list);
    *owner = rb_str_tmp_new(count * (long)sizeof(int64_t));
    for (long i = 0; i < count; i++) {
        if ((i + 1) % INDICES_BETWEEN_INTERRUPTS == 0) rb_thread_check_ints();
        /* to_int may raise or shrink the list; rb_ary_entry checks its bounds. */
        int64_t index = NUM2LL(rb_ary_entry(list, i));
        memcpy(RSTRING_PTR(*owner) + i * (long)sizeof index, &index, sizeof index);
    }
    return (cumo_subscript){.kind = CUMO_SUBSCRIPT_LIST, .count = count, .list = (const int64_t *)RSTRING_PTR(*owner)};
}

static CUMO_APART void
read_collection(VALUE index, cumo_subscript *subscript, VALUE *owner)
{
    rb_arithmetic_sequence_components_t parts;
    index = cumo_rb_import(index);
    if (cumo_rb_holds_objects(index)) index = cumo_rb_from_objects(index, CUMO_INT64);
    *owner = index;
    if (cumo_rb_is_array(index)) {
        *subscript = (cumo_subscript){.kind = CUMO_SUBSCRIPT_ARRAY};
        return;
    }
    if (!cumo_rb_is_list(index)) rb_raise(rb_eIndexError, "%+" PRIsVALUE " is not an index", index);
    if (!RB_TYPE_P(index, T_ARRAY)) {
        if (!rb_arithmetic_sequence_extract(index, &parts))
            index = rb_funcall(cumo_rb_narray, rb_intern("range_behind"), 1, index);
        if (rb_arithmetic_sequence_extract(index, &parts)) {
            read_range(index, &parts, subscript);
            return;
        }
        index = cumo_rb_expand(index);
    }
    *subscript = read_list(index, owner);
}

static inline void
read_subscript(VALUE index, cumo_subscript *subscript, VALUE *owner)
{
    if (index == Qtrue || NIL_P(index) || index == Qfalse) {
        *subscript = (cumo_subscript){.kind = index == Qfalse ? CUMO_SUBSCRIPT_REST : CUMO_SUBSCRIPT_ALL};
    } else if (!RB_SPECIAL_CONST_P(index) && RBASIC_CLASS(index) == rb_cRange) {
        rb_arithmetic_sequence_components_t parts;
        parts.step = INT2FIX(1);
        rb_range_values(index, &parts.begin, &parts.end, &parts.exclude_end);
        read_range(index, &parts, subscript);
    } else if (is_coordinate(index)) {
        *subscript = (cumo_subscript){.kind = CUMO_SUBSCRIPT_AT, .first = NUM2LL(index)};
    } else if (SYMBOL_P(index)) {
        *subscript = (cumo_subscript){.kind = kind_of_symbol(index)};
    } else {
        read_collection(index, subscript, owner);
    }
}

static cumo_array *
make_selection(cumo_call *call, void *argument)
{
    selection *job = argument;
    cumo_array *array = cumo_rb_use(call, job->self);
    for (int i = 0; array && i < job->count; i++) {
        if (job->subscripts[i].kind != CUMO_SUBSCRIPT_ARRAY) continue;
        job->subscripts[i].array = cumo_rb_use(call, job->owners[i]);
        if (!job->subscripts[i].array) return NULL;
    }
    if (!array) return NULL;
    if (job->mode == PAIRS_UP) return cumo_select_points(call, array, job->subscripts, job->count);
    return cumo_select(call, array, job->subscripts, job->count, job->mode == KEEPS_AXES, &job->marked);
}

/* Whether only a replay knows where the subscript leads. */
static bool
moves(VALUE self, VALUE index, int mode)
{
    if (mode == PAIRS_UP) return false;
    return cumo_rb_is_moving_index(index) ||
           (mode != KEEPS_AXES && is_coordinate(index) && cumo_rb_is_gathered_in_trace(self));
}

static VALUE
select_view(int argc, const VALUE *argv, VALUE self, int mode)
{
    static const char *const uses[] = {"read", "write", "write_list", "slice"};
    selection job;
    if (argc > MAX_SUBSCRIPTS) rb_raise(rb_eIndexError, "%d indices are more than any array takes", argc);
    job.self = self;
    job.mode = mode;
    job.count = argc;
    job.marked = 0;
    for (int i = cumo_rb_tracing() ? 0 : argc; i < argc; i++) {
        if (moves(self, argv[i], mode)) return cumo_rb_select_moving(self, argc, argv, uses[mode]);
    }
    for (int i = 0; i < argc; i++) read_subscript(argv[i], &job.subscripts[i], &job.owners[i]);
    VALUE view = cumo_rb_make_view(self, make_selection, &job);
    cumo_rb_handle_of(view)->marked_axes = job.marked;
    return view;
}

VALUE
cumo_rb_grid_of_indices(int argc, const VALUE *argv)
{
    if (argc != 1) return Qnil;
    VALUE index = cumo_rb_import(argv[0]);
    if (cumo_rb_holds_objects(index) && NUM2INT(rb_funcall(index, rb_intern("ndim"), 0)) > 1)
        return cumo_rb_from_objects(index, CUMO_INT64);
    if (RB_TYPE_P(index, T_ARRAY) && RB_TYPE_P(rb_ary_entry(index, 0), T_ARRAY))
        return cumo_rb_from_list(index, CUMO_INT64, NULL);
    return cumo_rb_is_array(index) && cumo_rb_handle_of(index)->dtype != CUMO_BIT && cumo_rb_layout(index)->rank > 1
               ? index
               : Qnil;
}

/* Apart from its callers, so that an element does not pay for its large frame. */
static VALUE __attribute__((noinline)) view_or_gather(int argc, VALUE *argv, VALUE self)
{
    VALUE masked = cumo_rb_take_masked(self, argc, argv);
    if (masked != Qundef) return masked;
    VALUE grid = cumo_rb_grid_of_indices(argc, argv);
    return NIL_P(grid) ? select_view(argc, argv, self, DROPS_AXES) : rb_funcall(self, rb_intern("gather"), 1, grid);
}

VALUE
cumo_rb_aref(int argc, VALUE *argv, VALUE self)
{
    if (!cumo_rb_are_coordinates(argc, argv)) return view_or_gather(argc, argv, self);
    /* Like the number that it stands for, a 0-d element does not see later writes. */
    return cumo_setting.compatible_mode && !cumo_rb_is_traced(self)
               ? cumo_rb_read_element(self, argc, argv)
               : cumo_rb_extract(rb_obj_dup(view_or_gather(argc, argv, self)));
}

static VALUE
aref_number(int argc, VALUE *argv, VALUE self)
{
    return cumo_rb_are_coordinates(argc, argv) ? cumo_rb_read_element(self, argc, argv)
                                               : view_or_gather(argc, argv, self);
}

typedef struct {
    VALUE target, mask;
    cumo_rb_operand number;
} masked_fill;

static bool
fill_where(cumo_call *call, void *argument)
{
    const masked_fill *job = argument;
    cumo_array *target = cumo_rb_use_writable(call, job->target);
    return target &&
           cumo_fill_where(call, target, cumo_rb_use(call, job->mask), cumo_rb_use_operand(call, &job->number));
}

static VALUE __attribute__((noinline)) store_or_scatter(int count, VALUE *indices, VALUE self, VALUE value)
{
    if (cumo_rb_fill_masked(self, count, indices, value)) return value;
    if (count == 1 && cumo_rb_is_array(*indices) && cumo_rb_handle_of(*indices)->dtype == CUMO_BIT &&
        (FIXNUM_P(value) || RB_FLOAT_TYPE_P(value))) {
        cumo_rb_run(fill_where,
                    &(masked_fill){self, *indices, cumo_rb_to_operand(value, cumo_rb_handle_of(self)->dtype)});
        return value;
    }
    VALUE grid = cumo_rb_grid_of_indices(count, indices);
    if (!NIL_P(grid)) return rb_funcall(self, rb_intern("scatter"), 2, grid, value);
    int mode = cumo_rb_is_list(value) ? TAKES_A_LIST : TAKES_A_STORE;
    cumo_rb_store(count == 0 ? self : select_view(count, indices, self, mode), value);
    return value;
}

static VALUE
aset(int argc, VALUE *argv, VALUE self)
{
    int count = rb_check_arity(argc, 1, UNLIMITED_ARGUMENTS) - 1;
    VALUE value = argv[count];
    bool is_element = RB_SPECIAL_CONST_P(value);
    if (!is_element) {
        if (cumo_rb_is_masked(value)) return cumo_rb_store_masked(self, count, argv, value), value;
        value = cumo_rb_import(value);
        is_element = !cumo_rb_is_array(value) && !cumo_rb_holds_objects(value) && !cumo_rb_is_list(value) &&
                     !cumo_rb_is_stand_in(value);
    }
    if (count == 0 || !is_element || !cumo_rb_are_coordinates(count, argv))
        return store_or_scatter(count, argv, self, value);
    cumo_rb_write_scalar(self, count, argv, cumo_rb_to_scalar(value, cumo_rb_handle_of(self)->dtype));
    return value;
}

static VALUE
slice(int argc, VALUE *argv, VALUE self)
{
    return select_view(argc, argv, self, KEEPS_AXES);
}

static VALUE
at(int argc, VALUE *argv, VALUE self)
{
    return select_view(argc, argv, self, PAIRS_UP);
}

static VALUE
extract_number(VALUE self)
{
    return cumo_rb_layout(self)->rank == 0 ? aref_number(0, NULL, self) : self;
}

VALUE
cumo_rb_extract(VALUE array)
{
    if (!cumo_setting.compatible_mode || cumo_rb_layout(array)->rank > 0) return array;
    return cumo_rb_is_traced(array) ? cumo_rb_stand_in(rb_obj_dup(array)) : extract_number(array);
}

void
cumo_rb_init_index(void)
{
    VALUE klass = cumo_rb_narray;
    for (size_t i = 0; i < NAMED_COUNT; i++) {
        symbols[i] = ID2SYM(rb_intern(named[i].name));
        rb_gc_register_address(&symbols[i]);
    }
    rb_define_method(klass, "[]", cumo_rb_aref, -1);
    rb_define_method(klass, "[]=", aset, -1);
    rb_define_method(klass, "aref_cpu", aref_number, -1);
    rb_define_method(klass, "slice", slice, -1);
    rb_define_method(klass, "at", at, -1);
    rb_define_method(klass, "extract", cumo_rb_extract, 0);
    rb_define_method(klass, "extract_cpu", extract_number, 0);
}
