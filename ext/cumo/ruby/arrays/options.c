/* The axes and keywords that reductions, scans, sorts and reverse take. */
#include "ruby/binding.h"

static int64_t
resolve_axis(VALUE number, int rank, int shift)
{
    int64_t axis = NUM2LL(number);
    int64_t resolved = (axis < 0 ? axis + rank : axis) + shift;
    if (resolved < 0 || resolved >= rank) {
        rb_raise(cumo_rb_error_class(CUMO_ERROR_DIMENSION), "axis %lld is out of range for %d dimensions",
                 (long long)axis, rank);
    }
    return resolved;
}

static cumo_axis_set
read_axis(VALUE axis, int rank)
{
    rb_arithmetic_sequence_components_t range;
    if (RB_INTEGER_TYPE_P(axis)) return (cumo_axis_set)1 << resolve_axis(axis, rank, 0);
    if (!cumo_rb_is_list(axis) || !rb_arithmetic_sequence_extract(axis, &range)) {
        rb_raise(cumo_rb_error_class(CUMO_ERROR_DIMENSION), "an axis is an Integer or a Range, not %+" PRIsVALUE, axis);
    }
    int64_t step = NUM2INT(range.step);
    if (step == 0) rb_raise(rb_eArgError, "the step of %+" PRIsVALUE " must be a whole number other than 0", axis);
    int direction = step > 0 ? 1 : -1;
    int64_t first = resolve_axis(NIL_P(range.begin) ? INT2FIX(0) : range.begin, rank, 0);
    int64_t last = NIL_P(range.end) ? resolve_axis(INT2FIX(step > 0 ? -1 : 0), rank, 0)
                                    : resolve_axis(range.end, rank, range.exclude_end ? -direction : 0);
    cumo_axis_set axes = 0;
    for (int64_t at = first; (last - at) * direction >= 0; at += step) axes |= (cumo_axis_set)1 << at;
    return axes;
}

/* rb_get_kwargs needs a copy to take the keywords from, so it is left to raise on unknown ones. */
static void
read_keywords(VALUE hash, VALUE values[3])
{
    ID names[] = {rb_intern("axis"), rb_intern("keepdims"), rb_intern("nan")};
    size_t unread = RHASH_SIZE(hash);
    for (int i = 0; i < 3 && unread > 0; i++) {
        values[i] = rb_hash_lookup2(hash, ID2SYM(names[i]), Qundef);
        unread -= values[i] != Qundef;
    }
    if (unread > 0) rb_get_kwargs(rb_hash_dup(hash), names, 0, 3, values);
}

cumo_rb_options
cumo_rb_read_options(int argc, const VALUE *argv, VALUE self, int rank)
{
    VALUE keywords[] = {Qundef, Qundef, Qundef};
    if (argc > 0 && RB_TYPE_P(argv[argc - 1], T_HASH)) read_keywords(argv[--argc], keywords);
    for (int i = 0; i < 3; i++) keywords[i] = keywords[i] == Qundef ? Qnil : keywords[i];
    if (argc > 0 && !NIL_P(keywords[0]))
        rb_raise(rb_eArgError, "give the axes either as arguments or as axis:, not both");

    int own_rank = NIL_P(self) ? 0 : cumo_rb_layout(self)->rank;
    if (own_rank > rank) rank = own_rank;
    cumo_rb_options options = {.keepdims = RTEST(keywords[1]), .nan = RTEST(keywords[2])};
    for (int i = 0; i < argc; i++) options.axes |= read_axis(argv[i], rank);
    if (RB_TYPE_P(keywords[0], T_ARRAY)) {
        for (long i = 0; i < RARRAY_LEN(keywords[0]); i++) options.axes |= read_axis(RARRAY_AREF(keywords[0], i), rank);
    } else if (!NIL_P(keywords[0])) {
        options.axes = read_axis(keywords[0], rank);
    }
    if (options.axes == 0 && !NIL_P(self))
        options.axes = (cumo_axis_set)((uint64_t)cumo_rb_handle_of(self)->marked_axes << (rank - own_rank));
    options.has_axes = options.axes != 0;
    if (!options.has_axes) options.axes = cumo_all_axes(rank);
    return options;
}
