/* Keys are split by their top digit until a part fits the cache and has few digits left. Those are then taken from
 * the lowest up. Digits span only the range that the keys have, and are narrower for fewer keys. */
#include "backend/cpu/routines/radix.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/threads/interrupt.h"

#define SHORT_RUN 24
#define CACHED_KEYS 262144
#define MOST_PASSES 4

#define SPECIALISED static inline __attribute__((always_inline))

/* Compiles the function once for each width of key, with and without origins. */
#define SPECIALISE(like, function, ...)      \
    if ((like).wide && (like).origins) {     \
        function(__VA_ARGS__, true, true);   \
    } else if ((like).wide) {                \
        function(__VA_ARGS__, true, false);  \
    } else if ((like).origins) {             \
        function(__VA_ARGS__, false, true);  \
    } else {                                 \
        function(__VA_ARGS__, false, false); \
    }

SPECIALISED uint64_t
key_at(cumo_keys run, int64_t i, bool wide)
{
    return wide ? ((const uint64_t *)run.keys)[i] : ((const uint32_t *)run.keys)[i];
}

SPECIALISED void
put_key(cumo_keys run, int64_t i, uint64_t key, bool wide)
{
    if (wide) {
        ((uint64_t *)run.keys)[i] = key;
    } else {
        ((uint32_t *)run.keys)[i] = (uint32_t)key;
    }
}

SPECIALISED uint64_t
bucket_of(uint64_t key, cumo_digit digit)
{
    return (key - digit.base) >> digit.shift & (((uint64_t)1 << digit.bits) - 1);
}

static int
bit_length(uint64_t value)
{
    return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

static int
digit_bits(int64_t length)
{
    return (int)cumo_min(bit_length((uint64_t)length), CUMO_RADIX_BITS);
}

SPECIALISED cumo_key_range
find_range(cumo_keys run, bool wide)
{
    cumo_key_range range = {UINT64_MAX, 0};
    for (int64_t i = 0; i < run.length; i++) {
        uint64_t key = key_at(run, i, wide);
        range.lowest = key < range.lowest ? key : range.lowest;
        range.highest = key > range.highest ? key : range.highest;
    }
    return range;
}

cumo_key_range
cumo_radix_range(cumo_keys keys)
{
    return keys.wide ? find_range(keys, true) : find_range(keys, false);
}

cumo_digit
cumo_radix_top_digit(cumo_key_range range, int bits)
{
    int varying = bit_length(range.highest - range.lowest);
    return varying > bits ? (cumo_digit){range.lowest, varying - bits, bits} : (cumo_digit){range.lowest, 0, varying};
}

void
cumo_radix_count(cumo_keys keys, cumo_digit digit, int64_t *counts)
{
    memset(counts, 0, sizeof *counts << digit.bits);
    if (keys.wide) {
        for (int64_t i = 0; i < keys.length; i++) counts[bucket_of(key_at(keys, i, true), digit)]++;
    } else {
        for (int64_t i = 0; i < keys.length; i++) counts[bucket_of(key_at(keys, i, false), digit)]++;
    }
}

SPECIALISED void
distribute(cumo_keys from, cumo_keys to, cumo_digit digit, int64_t *next, int64_t origin, bool wide, bool has_origins)
{
    for (int64_t i = 0; i < from.length; i++) {
        uint64_t key = key_at(from, i, wide);
        int64_t at = next[bucket_of(key, digit)]++;
        put_key(to, at, key, wide);
        if (has_origins) to.origins[at] = from.origins ? from.origins[i] : origin + i;
    }
}

void
cumo_radix_distribute(cumo_keys from, cumo_keys to, cumo_digit digit, int64_t *next,
                      int64_t origin){SPECIALISE(to, distribute, from, to, digit, next, origin)}

SPECIALISED void insert_each(cumo_keys run, bool wide, bool has_origins)
{
    for (int64_t i = 1; i < run.length; i++) {
        uint64_t key = key_at(run, i, wide);
        int64_t origin = has_origins ? run.origins[i] : 0;
        int64_t at = i;
        for (; at > 0 && key_at(run, at - 1, wide) > key; at--) {
            put_key(run, at, key_at(run, at - 1, wide), wide);
            if (has_origins) run.origins[at] = run.origins[at - 1];
        }
        put_key(run, at, key, wide);
        if (has_origins) run.origins[at] = origin;
    }
}

static void
insertion_sort(cumo_keys run)
{
    SPECIALISE(run, insert_each, run)
}

static void
copy_keys(cumo_keys from, cumo_keys to)
{
    memcpy(to.keys, from.keys, (size_t)from.length * (from.wide ? 8 : 4));
    if (from.origins && to.origins) memcpy(to.origins, from.origins, (size_t)from.length * sizeof *from.origins);
}

/* Leaves the end of each bucket in `counts`. Returns false, having moved nothing, when all keys share the digit. */
static bool
sort_by_digit(cumo_keys from, cumo_keys to, cumo_digit digit, int64_t *counts)
{
    cumo_radix_count(from, digit, counts);
    if (counts[bucket_of(key_at(from, 0, from.wide), digit)] == from.length) return false;
    for (int64_t bucket = 0, start = 0; bucket < (int64_t)1 << digit.bits; bucket++) {
        int64_t count = counts[bucket];
        counts[bucket] = start;
        start += count;
    }
    cumo_radix_distribute(from, to, digit, counts, 0);
    return true;
}

static void
sort_from_lowest_digit(cumo_keys run, cumo_keys spare, uint64_t base, int varying, int passes, int64_t *counts)
{
    cumo_keys buffers[] = {run, spare};
    int current = 0;
    int bits = (int)cumo_ceil_div(varying, passes);
    for (int shift = 0; shift < varying; shift += bits)
        current ^= sort_by_digit(buffers[current], buffers[!current], (cumo_digit){base, shift, bits}, counts);
    if (current != 0) copy_keys(spare, run);
}

static void
sort_from_top_digit(cumo_keys run, cumo_keys spare, cumo_digit digit, int64_t *ends)
{
    int64_t buckets = (int64_t)1 << digit.bits;
    sort_by_digit(run, spare, digit, ends);
    copy_keys(spare, run);

    /* One insertion sort finishes a whole stretch of short buckets, since no key leaves its own. */
    int64_t stretch = 0;
    for (int64_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++]) {
        if (ends[bucket] - start <= SHORT_RUN) continue;
        if (run.length > CACHED_KEYS && cumo_should_stop()) return;
        insertion_sort(cumo_keys_part(run, stretch, start - stretch));
        cumo_radix_sort(cumo_keys_part(run, start, ends[bucket] - start), spare, ends + buckets);
        stretch = ends[bucket];
    }
    insertion_sort(cumo_keys_part(run, stretch, run.length - stretch));
}

size_t
cumo_radix_count_bytes(int64_t length)
{
    /* Each level of splitting keeps its counts, and uses up its digit's bits. */
    int bits = digit_bits(length);
    return length <= SHORT_RUN ? 0 : (size_t)(64 / bits + 2) * sizeof(int64_t) << bits;
}

void
cumo_radix_sort(cumo_keys keys, cumo_keys spare, int64_t *counts)
{
    if (keys.length <= SHORT_RUN) {
        insertion_sort(keys);
        return;
    }
    if (keys.length > CACHED_KEYS && cumo_should_stop()) return;
    cumo_key_range range = cumo_radix_range(keys);
    int varying = bit_length(range.highest - range.lowest);
    if (varying == 0) return;

    int bits = digit_bits(keys.length);
    int passes = (int)cumo_ceil_div(varying, bits);
    spare.length = keys.length;
    if (passes == 1 || (passes <= MOST_PASSES && keys.length <= CACHED_KEYS)) {
        sort_from_lowest_digit(keys, spare, range.lowest, varying, passes, counts);
    } else {
        sort_from_top_digit(keys, spare, cumo_radix_top_digit(range, bits), counts);
    }
}
