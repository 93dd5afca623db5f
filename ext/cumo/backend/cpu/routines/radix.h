/* A stable radix sort of unsigned keys on one thread, and its steps, with which several threads can split a row. */
#ifndef CUMO_CPU_RADIX_H
#define CUMO_CPU_RADIX_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* More buckets than this would not all keep a line in the cache. */
#define CUMO_RADIX_BITS 11

typedef struct {
    void *keys;
    int64_t *origins; /* These move with their keys. May be NULL. */
    int64_t length;
    bool wide; /* 64 bits to a key, not 32. */
} cumo_keys;

typedef struct {
    uint64_t lowest, highest;
} cumo_key_range;

/* A key's bucket is `bits` bits of its distance from `base`, starting at bit `shift`. */
typedef struct {
    uint64_t base;
    int shift, bits;
} cumo_digit;

static inline cumo_keys
cumo_keys_part(cumo_keys all, int64_t first, int64_t length)
{
    return (cumo_keys){(char *)all.keys + first * (all.wide ? 8 : 4), all.origins ? all.origins + first : NULL, length,
                       all.wide};
}

cumo_key_range cumo_radix_range(cumo_keys keys);

/* The most significant digit, of at most `bits` bits, in which keys of the range differ. */
cumo_digit cumo_radix_top_digit(cumo_key_range range, int bits);

/* Sets `counts` to how many keys each bucket gets. */
void cumo_radix_count(cumo_keys keys, cumo_digit digit, int64_t *counts);

/* Moves each key to its bucket's `next` place in `to`. Where `from` has no origins, they count up from `origin`. */
void cumo_radix_distribute(cumo_keys from, cumo_keys to, cumo_digit digit, int64_t *next, int64_t origin);

/* The size of the `counts` that sorting at most this many keys needs. */
size_t cumo_radix_count_bytes(int64_t length);

/* Sorts in place. `spare` has room for as many keys and origins. */
void cumo_radix_sort(cumo_keys keys, cumo_keys spare, int64_t *counts);

#endif
