#include "backend/cpu/kernels/patch.h"

#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "backend/cpu/kernels/bits.h"
#include "backend/cpu/kernels/loops/loops.h"
#include "base/arithmetic.h"

/* Starting a row costs as much as moving this many elements one by one. */
#define SHORT_ROW 8

#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 4")

/* Each case has a constant size, so that its copies compile to plain moves. */
#define WITH_CONSTANT_SIZE(size, function, ...) \
    switch (size) {                             \
    case 1: function(__VA_ARGS__, 1); break;    \
    case 2: function(__VA_ARGS__, 2); break;    \
    case 4: function(__VA_ARGS__, 4); break;    \
    case 8: function(__VA_ARGS__, 8); break;    \
    default: function(__VA_ARGS__, 16); break;  \
    }

/* A patch in the order in which it is moved: line by line, where a line is a row or a column. */
typedef struct {
    cumo_step between, along;
    int count, length;
    int64_t pitch, spacing; /* In the register: elements from a line to the next, and within one. */
} lines;

SPECIALISED lines
lines_of(const cumo_patch *p, int64_t size)
{
    int64_t across = llabs(p->across.stride);
    bool is_narrow = p->columns < SHORT_ROW && p->rows > p->columns;
    bool is_transposed = p->rows >= SHORT_ROW && across * size >= CUMO_CACHE_LINE && llabs(p->down.stride) < across;
    if (is_narrow || is_transposed) return (lines){p->across, p->down, p->columns, p->rows, 1, p->pitch};
    return (lines){p->down, p->across, p->rows, p->columns, p->pitch, 1};
}

/* Whether a line's table gives its positions as they are. */
SPECIALISED bool
is_plain_list(const lines *l)
{
    return l->along.table && l->along.stride == 1 && l->along.table_step == 1 && l->spacing == 1;
}

SPECIALISED void
fill(char *restrict values, const char *restrict element, int64_t count, int64_t size)
{
    /* Every size divides this one, so most of the work is whole vectors. */
    char pattern[32];
    int64_t whole = (int64_t)sizeof pattern / size;
    for (int64_t i = 0; i < whole; i++) memcpy(pattern + i * size, element, size);
    if (count < whole) {
        for (int64_t i = 0; i < count; i++) memcpy(values + i * size, element, size);
        return;
    }
    for (int64_t i = 0; i + whole < count; i += whole) memcpy(values + i * size, pattern, sizeof pattern);
    memcpy(values + (count - whole) * size, pattern, sizeof pattern);
}

void
cumo_fill_elements(void *values, const void *element, size_t size,
                   int count){WITH_CONSTANT_SIZE(size, fill, values, element, count)}

SPECIALISED void copy_strided(char *restrict to, int64_t to_stride, const char *restrict from, int64_t from_stride,
                              int64_t count, int64_t size)
{
    UNROLLED for (int64_t i = 0; i < count; i++) memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
}

static bool
has_vector_move(int64_t size, int64_t step, int count)
{
    return (size == 4 || size == 8) && step >= 2 && step <= CUMO_MOST_MOVE_STEP && count >= SHORT_ROW &&
           cumo_vector_moves();
}

SPECIALISED void
gather(const cumo_patch *patch, const char *restrict data, char *restrict values, int64_t size)
{
    lines l = lines_of(patch, size);
    for (int line = 0; line < l.count; line++, values += l.pitch * size) {
        const char *source = data + (patch->start + cumo_step_offset(&l.between, line)) * size;
        if (is_plain_list(&l)) {
            UNROLLED for (int64_t i = 0; i < l.length; i++)
                memcpy(values + i * size, source + l.along.table[i] * size, size);
        } else if (l.along.table) {
            for (int64_t i = 0; i < l.length; i++)
                memcpy(values + i * l.spacing * size, source + cumo_step_offset(&l.along, i) * size, size);
        } else if (l.spacing == 1 && l.along.stride == 1) {
            memcpy(values, source, l.length * size);
        } else if (l.spacing == 1 && l.along.stride == 0) {
            fill(values, source, l.length, size);
        } else if (l.spacing == 1 && l.along.stride == -1) {
            for (int64_t i = 0; i < l.length; i++) memcpy(values + i * size, source - i * size, size);
        } else if (l.spacing == 1 && has_vector_move(size, l.along.stride, l.length)) {
            cumo_vector_moves()->pick[size / 8][l.along.stride](values, source, l.length);
        } else {
            copy_strided(values, l.spacing, source, l.along.stride, l.length, size);
        }
    }
}

SPECIALISED void
scatter(const cumo_patch *patch, char *data, const char *values, int64_t size)
{
    lines l = lines_of(patch, size);
    for (int line = 0; line < l.count; line++, values += l.pitch * size) {
        char *target = data + (patch->start + cumo_step_offset(&l.between, line)) * size;
        if (is_plain_list(&l)) {
            UNROLLED for (int64_t i = 0; i < l.length; i++)
                memcpy(target + l.along.table[i] * size, values + i * size, size);
        } else if (l.along.table) {
            for (int64_t i = 0; i < l.length; i++)
                memcpy(target + cumo_step_offset(&l.along, i) * size, values + i * l.spacing * size, size);
        } else if (l.spacing == 1 && l.along.stride == 1) {
            memmove(target, values, l.length * size);
        } else {
            copy_strided(target, l.along.stride, values, l.spacing, l.length, size);
        }
    }
}

SPECIALISED void
move_rows(const cumo_patch *patch, char *data, char *values, bool stores, int64_t size, size_t bytes)
{
    cumo_step down = patch->down;
    int64_t pitch = patch->pitch * size;
    data += patch->start * size;
    for (int64_t row = 0, rows = patch->rows; row < rows; row++, values += pitch) {
        char *elements = data + cumo_step_offset(&down, row) * size;
        memcpy(stores ? elements : values, stores ? values : elements, bytes);
    }
}

/* Moves short contiguous rows whole, if they have one of the common lengths. */
SPECIALISED bool
try_short_rows(const cumo_patch *patch, int64_t size, char *data, char *values, bool stores)
{
    if (patch->rows < 2 || !cumo_step_is_contiguous(&patch->across)) return false;
    switch (patch->columns * size) {
    case 8: move_rows(patch, data, values, stores, size, 8); return true;
    case 12: move_rows(patch, data, values, stores, size, 12); return true;
    case 16: move_rows(patch, data, values, stores, size, 16); return true;
    case 24: move_rows(patch, data, values, stores, size, 24); return true;
    case 32: move_rows(patch, data, values, stores, size, 32); return true;
    case 64: move_rows(patch, data, values, stores, size, 64); return true;
    default: return false;
    }
}

/* Gathers a patch in which each of a run of elements fills a short row, if it can. */
static bool
try_repeating(const cumo_patch *patch, int64_t size, const char *data, char *values)
{
    bool repeats = patch->across.stride == 0 && cumo_step_is_contiguous(&patch->down) && patch->pitch == patch->columns;
    if (!repeats || !has_vector_move(size, patch->columns, patch->rows)) return false;
    cumo_vector_moves()->repeat[size / 8][patch->columns](values, data + patch->start * size, patch->rows);
    return true;
}

/* The same for one whose rows are all alike: what it has so far is doubled until it is whole. */
static bool
try_doubling(const cumo_patch *patch, cumo_dtype dtype, const char *data, char *values)
{
    if (patch->down.stride != 0 || patch->rows < SHORT_ROW || patch->pitch != patch->columns) return false;
    cumo_patch first = *patch;
    first.rows = 1;
    cumo_patch_gather(&first, dtype, data, values);
    size_t row = (size_t)patch->columns * cumo_dtype_size(dtype);
    for (size_t done = row, all = row * (size_t)patch->rows; done < all; done *= 2)
        memcpy(values + done, values, done < all - done ? done : all - done);
    return true;
}

#ifdef __SSE2__
#define VECTOR_BYTES 16

/* Turns a square with one vector to a side. The pitches are in bytes. */
SPECIALISED void
turn_square(char *to, int64_t to_pitch, const char *from, int64_t from_pitch, int64_t size)
{
    __m128i a = _mm_loadu_si128((const __m128i *)from);
    __m128i b = _mm_loadu_si128((const __m128i *)(from + from_pitch));
    if (size == 8) {
        _mm_storeu_si128((__m128i *)to, _mm_unpacklo_epi64(a, b));
        _mm_storeu_si128((__m128i *)(to + to_pitch), _mm_unpackhi_epi64(a, b));
        return;
    }
    __m128i c = _mm_loadu_si128((const __m128i *)(from + 2 * from_pitch));
    __m128i d = _mm_loadu_si128((const __m128i *)(from + 3 * from_pitch));
    __m128i pairs[] = {_mm_unpacklo_epi32(a, b), _mm_unpacklo_epi32(c, d), _mm_unpackhi_epi32(a, b),
                       _mm_unpackhi_epi32(c, d)};
    _mm_storeu_si128((__m128i *)to, _mm_unpacklo_epi64(pairs[0], pairs[1]));
    _mm_storeu_si128((__m128i *)(to + to_pitch), _mm_unpackhi_epi64(pairs[0], pairs[1]));
    _mm_storeu_si128((__m128i *)(to + 2 * to_pitch), _mm_unpacklo_epi64(pairs[2], pairs[3]));
    _mm_storeu_si128((__m128i *)(to + 3 * to_pitch), _mm_unpackhi_epi64(pairs[2], pairs[3]));
}

/* The last square of each side overlaps the one before it. */
SPECIALISED void
turn(const cumo_patch *patch, const char *restrict data, char *restrict values, int64_t size)
{
    int64_t side = VECTOR_BYTES / size;
    int64_t last_row = patch->rows - side;
    int64_t last_column = patch->columns - side;
    int64_t from_pitch = patch->across.stride * size;
    int64_t to_pitch = patch->pitch * size;
    for (int64_t next = 0; next < last_column + side; next += side) {
        int64_t column = cumo_min(next, last_column);
        const char *from = data + patch->start * size + column * from_pitch;
        char *to = values + column * size;
        for (int64_t row = 0; row < last_row; row += side)
            turn_square(to + row * to_pitch, to_pitch, from + row * size, from_pitch, size);
        turn_square(to + last_row * to_pitch, to_pitch, from + last_row * size, from_pitch, size);
    }
}
#endif

/* Gathers a patch whose columns are contiguous in the array by vectors, if it can. */
static bool
try_turning(const cumo_patch *patch, int64_t size, const char *data, char *values)
{
#ifdef __SSE2__
    bool is_transposed =
        cumo_step_is_contiguous(&patch->down) && !patch->across.table && llabs(patch->across.stride) > 1;
    if (!is_transposed || cumo_min(patch->rows, patch->columns) * size < VECTOR_BYTES) return false;
    if (size == 4) turn(patch, data, values, 4);
    if (size == 8) turn(patch, data, values, 8);
    return size == 4 || size == 8;
#else
    return false;
#endif
}

static void
gather_positions(const cumo_patch *patch, int64_t *restrict values)
{
    lines l = lines_of(patch, 0);
    for (int line = 0; line < l.count; line++, values += l.pitch) {
        int64_t position = patch->start + cumo_step_offset(&l.between, line);
        if (l.along.table || l.spacing != 1) {
            for (int64_t i = 0; i < l.length; i++) values[i * l.spacing] = position + cumo_step_offset(&l.along, i);
        } else if (l.length >= SHORT_ROW && cumo_vector_moves()) {
            cumo_vector_moves()->count_up(values, position, l.along.stride, l.length);
        } else {
            for (int64_t i = 0; i < l.length; i++, position += l.along.stride) values[i] = position;
        }
    }
}

static void
gather_bits(const cumo_patch *patch, const uint8_t *data, uint8_t *restrict values)
{
    lines l = lines_of(patch, 0);
    for (int line = 0; line < l.count; line++, values += l.pitch) {
        int64_t position = patch->start + cumo_step_offset(&l.between, line);
        if (l.along.table) {
            for (int64_t i = 0; i < l.length; i++)
                values[i * l.spacing] = cumo_bit_at(data, position + cumo_step_offset(&l.along, i));
        } else if (l.spacing == 1 && l.along.stride == 1) {
            cumo_bits_unpack(data, position, l.length, values);
        } else {
            for (int64_t i = 0; i < l.length; i++, position += l.along.stride)
                values[i * l.spacing] = cumo_bit_at(data, position);
        }
    }
}

static void
scatter_bits(const cumo_patch *patch, uint8_t *restrict data, const uint8_t *values)
{
    lines l = lines_of(patch, 0);
    for (int line = 0; line < l.count; line++, values += l.pitch) {
        int64_t position = patch->start + cumo_step_offset(&l.between, line);
        if (l.spacing == 1 && cumo_step_is_contiguous(&l.along)) {
            cumo_bits_pack(data, position, l.length, values);
        } else {
            for (int64_t i = 0; i < l.length; i++)
                cumo_bit_put(data, position + cumo_step_offset(&l.along, i), values[i * l.spacing]);
        }
    }
}

void
cumo_patch_prefetch(const cumo_patch *patch, cumo_dtype dtype, const void *data)
{
    if (!data || dtype == CUMO_BIT || patch->down.table || patch->across.table) return;
    int64_t size = (int64_t)cumo_dtype_size(dtype);
    lines l = lines_of(patch, size);
    if (l.along.stride != 1 || l.between.stride == 0) return;
    for (int line = 0; line < l.count; line++) {
        const char *first = (const char *)data + (patch->start + line * l.between.stride) * size;
        for (int64_t at = 0; at < l.length * size; at += CUMO_CACHE_LINE) __builtin_prefetch(first + at);
        __builtin_prefetch(first + l.length * size - 1);
    }
}

void
cumo_patch_gather(const cumo_patch *patch, cumo_dtype dtype, const void *data, void *values)
{
    int64_t size = (int64_t)cumo_dtype_size(dtype);
    if (try_doubling(patch, dtype, data, values)) return;
    if (!data) {
        gather_positions(patch, values);
    } else if (dtype == CUMO_BIT) {
        gather_bits(patch, data, values);
    } else if (!try_turning(patch, size, data, values) && !try_repeating(patch, size, data, values) &&
               !try_short_rows(patch, size, (char *)data, values, false)) {
        WITH_CONSTANT_SIZE(size, gather, patch, data, values)
    }
}

void
cumo_patch_scatter(const cumo_patch *patch, cumo_dtype dtype, void *data, const void *values)
{
    if (dtype == CUMO_BIT) {
        scatter_bits(patch, data, values);
    } else if (!try_short_rows(patch, (int64_t)cumo_dtype_size(dtype), data, (char *)values, true)) {
        WITH_CONSTANT_SIZE(cumo_dtype_size(dtype), scatter, patch, data, values)
    }
}
