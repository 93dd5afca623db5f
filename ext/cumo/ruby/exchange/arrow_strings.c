/* Numbers the distinct strings of an Arrow array, so that only those become Ruby objects. */
#include <ruby/encoding.h>

#include "ruby/exchange/arrow.h"

#define VIEW_BYTES 16
#define INLINE_BYTES 12
#define ROWS_BETWEEN_INTERRUPTS 65536

typedef struct {
    const char *start;
    int64_t length;
} span;

static void
require_sound(bool condition, const char *fault, int64_t row)
{
    if (!condition) rb_raise(rb_eArgError, "the Arrow string at %" PRId64 " %s", row, fault);
}

/* Buffers need not be aligned. */
static int64_t
integer_at(const void *buffer, int64_t index, int width)
{
    int32_t narrow;
    int64_t wide;
    if (width == 4) return *(int32_t *)memcpy(&narrow, (const char *)buffer + 4 * index, 4);
    return *(int64_t *)memcpy(&wide, (const char *)buffer + 8 * index, 8);
}

/* The last offset is all that tells the size of the bytes. */
static span
between_offsets(const cumo_arrow_array *array, int64_t row, int width)
{
    int64_t start = integer_at(array->buffers[1], row, width);
    int64_t end = integer_at(array->buffers[1], row + 1, width);
    int64_t last = integer_at(array->buffers[1], array->offset + array->length, width);
    require_sound(start >= 0 && start <= end && end <= last, "has offsets that do not rise", row);
    if (start == end) return (span){"", 0};
    require_sound(array->buffers[2], "has no bytes", row);
    return (span){(const char *)array->buffers[2] + start, end - start};
}

/* A view is a length and then the bytes, or else a prefix, a buffer's number and an offset. The last buffer has the
 * sizes of the others. */
static span
behind_view(const cumo_arrow_array *array, int64_t row)
{
    const char *view = (const char *)array->buffers[1] + VIEW_BYTES * row;
    int64_t length = integer_at(view, 0, 4);
    require_sound(length >= 0, "has a negative length", row);
    if (length <= INLINE_BYTES) return (span){view + 4, length};

    int64_t number = integer_at(view, 2, 4);
    int64_t start = integer_at(view, 3, 4);
    const void *sizes = array->buffers[array->buffer_count - 1];
    require_sound(number >= 0 && number < array->buffer_count - 3 && sizes && array->buffers[2 + number] &&
                      start >= 0 && start + length <= integer_at(sizes, number, 8),
                  "lies outside its buffers", row);
    return (span){(const char *)array->buffers[2 + number] + start, length};
}

static int32_t
code_of(VALUE codes, span text)
{
    VALUE word = rb_enc_interned_str(text.start, text.length, rb_utf8_encoding());
    VALUE code = rb_hash_lookup(codes, word);
    if (NIL_P(code)) code = rb_hash_aset(codes, word, LONG2NUM((long)RHASH_SIZE(codes)));
    return NUM2INT(code);
}

/* Gives the distinct strings among `count` rows, and each row's place in them as packed Int32. A null has 0.
 * `width` is that of an offset, or of a view. The caller has checked the rows and the number of buffers. */
static VALUE
encode_strings(VALUE self, VALUE address, VALUE first_row, VALUE row_count, VALUE entry_width)
{
    const cumo_arrow_array *array = cumo_rb_arrow_pointer(address);
    int64_t first = NUM2LL(first_row);
    long count = NUM2LONG(row_count);
    int width = NUM2INT(entry_width);
    const uint8_t *validity = array->null_count == 0 ? NULL : array->buffers[0];
    require_sound(array->buffers[1], "has no offsets", first);

    VALUE codes = rb_funcall(rb_hash_new(), rb_intern("compare_by_identity"), 0);
    VALUE packed = rb_str_new(NULL, count * (long)sizeof(int32_t));
    for (int64_t row = first; row < first + count; row++) {
        int32_t code = 0;
        if (!validity || validity[row / 8] >> row % 8 & 1)
            code = code_of(codes, width == VIEW_BYTES ? behind_view(array, row) : between_offsets(array, row, width));
        memcpy(RSTRING_PTR(packed) + (row - first) * sizeof code, &code, sizeof code);
        if (row % ROWS_BETWEEN_INTERRUPTS == 0) rb_thread_check_ints();
    }
    return rb_assoc_new(rb_funcall(codes, rb_intern("keys"), 0), packed);
}

void
cumo_rb_init_arrow_strings(VALUE memory)
{
    rb_define_singleton_method(memory, "encode_strings", encode_strings, 4);
}
