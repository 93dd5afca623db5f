/* Runs of packed bits that may start and end anywhere. Nothing here touches a byte outside its run,
 * but writes rewrite the bytes at its ends, so two threads must not write to one byte. */
#ifndef CUMO_CPU_BITS_H
#define CUMO_CPU_BITS_H
#include <stdint.h>

/* The longest run that is read or written as words. */
#define CUMO_RUN_BITS 4096

/* The spare word takes what a run that starts inside a byte spills. */
typedef uint64_t cumo_bit_words[CUMO_RUN_BITS / 64 + 1];

static inline uint8_t
cumo_bit_at(const uint8_t *data, int64_t position)
{
    return (data[position >> 3] >> (position & 7)) & 1;
}

static inline void
cumo_bit_put(uint8_t *data, int64_t position, uint8_t bit)
{
    data[position >> 3] = (data[position >> 3] & ~(1U << (position & 7))) | bit << (position & 7);
}

/* Between packed bits and bytes that are 0 or 1. */
void cumo_bits_unpack(const uint8_t *data, int64_t start, int count, uint8_t *values);
void cumo_bits_pack(uint8_t *data, int64_t start, int count, const uint8_t *values);

/* Between packed bits and words that start with the run. Bits past its end mean nothing. */
void cumo_bits_read(const uint8_t *data, int64_t start, int count, cumo_bit_words words);
void cumo_bits_write(uint8_t *data, int64_t start, int count, const cumo_bit_words words);

/* How many bits of a run of at most CUMO_RUN_BITS are set. */
int cumo_bits_count(const uint8_t *data, int64_t start, int count);

#endif
