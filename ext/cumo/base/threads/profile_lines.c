#include "base/threads/profile_lines.h"

#include <stdlib.h>
#include <string.h>

#define BUCKETS 4096

#define REASON_NAME(id, name) #name,
const char *const cumo_flush_reason_names[CUMO_FLUSH_REASON_COUNT] = {CUMO_EACH_FLUSH_REASON(REASON_NAME)};

typedef struct {
    cumo_line line;
    cumo_origin next_in_bucket;
} entry;

static cumo_line unknown = {.path = "(unknown)"};
static entry *entries; /* Origin n is entry n - 1. */
static cumo_origin entry_count, entry_capacity;
static cumo_origin buckets[BUCKETS];

static cumo_origin *
bucket_of(const char *path, int number)
{
    uint32_t hash = (uint32_t)number;
    for (; *path; path++) hash = hash * 31 + (unsigned char)*path;
    return &buckets[hash % BUCKETS];
}

cumo_origin
cumo_origin_of(const char *path, int number)
{
    cumo_origin *bucket = bucket_of(path, number);
    for (cumo_origin known = *bucket; known; known = entries[known - 1].next_in_bucket) {
        if (cumo_line_at(known)->number == number && strcmp(cumo_line_at(known)->path, path) == 0) return known;
    }
    if (entry_count == entry_capacity) {
        cumo_origin capacity = 2 * entry_capacity + 64;
        entry *grown = realloc(entries, capacity * sizeof *grown);
        if (!grown) return 0;
        entries = grown;
        entry_capacity = capacity;
    }
    char *copy = strdup(path);
    if (!copy) return 0;
    entries[entry_count++] = (entry){{.path = copy, .number = number}, *bucket};
    return *bucket = entry_count;
}

cumo_line *
cumo_line_at(cumo_origin origin)
{
    return origin ? &entries[origin - 1].line : &unknown;
}

cumo_origin
cumo_line_count(void)
{
    return entry_count + 1;
}

typedef struct {
    cumo_flush_tally tally;
    uint32_t next_in_bucket;
} tally_entry;

static tally_entry *tallies; /* A link of n means entry n - 1. */
static uint32_t tally_count, tally_capacity;
static uint32_t tally_buckets[BUCKETS];

void
cumo_tally_flush(cumo_origin origin, cumo_origin cause, cumo_flush_reason reason)
{
    uint32_t *bucket = &tally_buckets[(origin * 31 + cause) % BUCKETS];
    for (uint32_t link = *bucket; link; link = tallies[link - 1].next_in_bucket) {
        cumo_flush_tally *known = &tallies[link - 1].tally;
        if (known->origin == origin && known->cause == cause && known->reason == reason) {
            known->count++;
            return;
        }
    }
    if (tally_count == tally_capacity) {
        uint32_t capacity = 2 * tally_capacity + 64;
        tally_entry *grown = realloc(tallies, capacity * sizeof *grown);
        if (!grown) return;
        tallies = grown;
        tally_capacity = capacity;
    }
    tallies[tally_count++] = (tally_entry){{origin, cause, reason, 1}, *bucket};
    *bucket = tally_count;
}

const cumo_flush_tally *
cumo_flush_tally_at(uint32_t index)
{
    return &tallies[index].tally;
}

uint32_t
cumo_flush_tally_count(void)
{
    return tally_count;
}
