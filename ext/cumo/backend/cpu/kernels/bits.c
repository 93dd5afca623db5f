#include "backend/cpu/kernels/bits.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define EACH_BYTE UINT64_C(0x0101010101010101)

void
cumo_bits_unpack(const uint8_t *data, int64_t start, int count, uint8_t *values)
{
    int i = 0;
    for (; i < count && (start + i) & 7; i++) values[i] = cumo_bit_at(data, start + i);
    for (const uint8_t *byte = data + ((start + i) >> 3); i + 8 <= count; i += 8) {
        uint64_t picked = (*byte++ * EACH_BYTE) & UINT64_C(0x8040201008040201);
        uint64_t spread = ((picked + 0x7F * EACH_BYTE) >> 7) & EACH_BYTE;
        memcpy(values + i, &spread, 8);
    }
    for (; i < count; i++) values[i] = cumo_bit_at(data, start + i);
}

void
cumo_bits_pack(uint8_t *data, int64_t start, int count, const uint8_t *values)
{
    int i = 0;
    for (; i < count && (start + i) & 7; i++) cumo_bit_put(data, start + i, values[i]);
    uint8_t *byte = data + ((start + i) >> 3);
#ifdef __SSE2__
    for (; i + 16 <= count; i += 16, byte += 2) {
        uint16_t packed = _mm_movemask_epi8(_mm_slli_epi64(_mm_loadu_si128((const __m128i *)(values + i)), 7));
        memcpy(byte, &packed, 2);
    }
#endif
    for (; i + 8 <= count; i += 8) {
        uint64_t spread;
        memcpy(&spread, values + i, 8);
        *byte++ = (spread * UINT64_C(0x0102040810204080)) >> 56;
    }
    for (; i < count; i++) cumo_bit_put(data, start + i, values[i]);
}

void
cumo_bits_read(const uint8_t *data, int64_t start, int count, cumo_bit_words words)
{
    int shift = (int)(start & 7);
    int length = (count + 63) / 64;
    words[length - 1] = words[length] = 0;
    memcpy(words, data + (start >> 3), (size_t)(shift + count + 7) / 8);
    if (shift == 0) return;
    for (int i = 0; i < length; i++) words[i] = words[i] >> shift | words[i + 1] << (64 - shift);
}

void
cumo_bits_write(uint8_t *data, int64_t start, int count, const cumo_bit_words words)
{
    int shift = (int)(start & 7);
    uint8_t *first = data + (start >> 3);
    uint8_t *last = data + ((start + count - 1) >> 3);
    uint8_t before = (1U << shift) - 1;
    uint8_t after = 0xFEU << ((start + count - 1) & 7);
    uint8_t first_kept = *first & before;
    uint8_t last_kept = *last & after;

    cumo_bit_words shifted;
    if (shift != 0) {
        int length = (count + 63) / 64;
        shifted[0] = words[0] << shift;
        for (int i = 1; i < length; i++) shifted[i] = words[i] << shift | words[i - 1] >> (64 - shift);
        shifted[length] = words[length - 1] >> (64 - shift);
    }
    memcpy(first, shift != 0 ? shifted : words, (size_t)(last - first) + 1);
    *first |= first_kept;
    *last = (*last & ~after) | last_kept;
}

int
cumo_bits_count(const uint8_t *data, int64_t start, int count)
{
    cumo_bit_words words;
    int total = 0;
    cumo_bits_read(data, start, count, words);
    for (int i = 0; i < count / 64; i++) total += __builtin_popcountll(words[i]);
    return count % 64 == 0 ? total : total + __builtin_popcountll(words[count / 64] << (64 - count % 64));
}
