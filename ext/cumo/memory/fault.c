#include "memory/fault.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "memory/transport.h"

#define MOST_FAULTS 4096

typedef struct {
    cumo_launch_set launches; /* One, unless there was no room to keep them apart. */
    cumo_fault_entry entry;
    size_t told_count;
    uint64_t *told; /* The threads that know of it. */
} fault;

static struct {
    cumo_fault_log *log;
    uint64_t taken, last_launch;
} devices[CUMO_MAX_DEVICES];

static cumo_fault_site *all_sites;
static size_t site_count;
static uint64_t launch_count;

/* A ring, oldest first. */
static fault faults[MOST_FAULTS];
static uint64_t oldest, fault_count;

static bool
are_sites_at(size_t first, const cumo_fault_site *sites, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const cumo_fault_site *known = &all_sites[first + i];
        if (known->kind != sites[i].kind || strcmp(known->message, sites[i].message) != 0) return false;
    }
    return true;
}

bool
cumo_fault_add_sites(cumo_call *call, const cumo_fault_site *sites, size_t count, size_t *first)
{
    for (*first = 0; *first + count <= site_count; ++*first) {
        if (are_sites_at(*first, sites, count)) return true;
    }
    *first = site_count;
    cumo_fault_site *grown = realloc(all_sites, (site_count + count) * sizeof *grown);
    if (grown) all_sites = grown;
    for (size_t i = 0; i < count; i++) {
        const char *message = grown ? strdup(sites[i].message) : NULL;
        if (!message) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a kernel");
        all_sites[site_count++] = (cumo_fault_site){sites[i].kind, message};
    }
    return true;
}

/* To make room, the oldest is dropped. If no thread knows of it, the next one stands for both. */
static void
keep(cumo_launch_set launches, const cumo_fault_entry *entry)
{
    if (fault_count - oldest == MOST_FAULTS) {
        fault *dropped = &faults[oldest++ % MOST_FAULTS];
        fault *next = &faults[oldest % MOST_FAULTS];
        if (dropped->told_count == 0) {
            cumo_launch_set_add(&next->launches, dropped->launches);
            next->entry = dropped->entry;
            next->told_count = 0;
        }
        free(dropped->told);
    }
    faults[fault_count++ % MOST_FAULTS] = (fault){.launches = launches, .entry = *entry};
}

/* If the device has gone round the ring, the oldest entry that is left stands for all that were lost. */
static void
take_entries(int device)
{
    const cumo_fault_log *log = devices[device].log;
    uint64_t count = log ? __atomic_load_n(&log->count, __ATOMIC_ACQUIRE) : 0;
    while (devices[device].taken < count) {
        bool has_lost = count - devices[device].taken > CUMO_FAULT_LOG_LENGTH;
        if (has_lost) devices[device].taken = count - CUMO_FAULT_LOG_LENGTH;
        cumo_fault_entry entry = log->entries[devices[device].taken++ % CUMO_FAULT_LOG_LENGTH];
        cumo_launch_set lost = {devices[device].last_launch + 1, entry.launch, UINT64_MAX};
        if (entry.site < site_count) keep(has_lost ? lost : cumo_launch_set_of(entry.launch, entry.thread), &entry);
        devices[device].last_launch = entry.launch;
    }
}

bool
cumo_fault_start_launch(cumo_call *call, int device, size_t first_site, cumo_checks *checks)
{
    if (!devices[device].log) {
        const cumo_allocator *shared = cumo_transport->shared_allocator(device);
        devices[device].log = shared->allocate(device, sizeof(cumo_fault_log), &call->error);
        if (!devices[device].log) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of pinned host memory");
        devices[device].log->count = 0;
    }
    take_entries(device);
    *checks = (cumo_checks){devices[device].log, ++launch_count, call->thread, first_site};
    cumo_launch_set_add(&call->depends_on, cumo_launch_set_of(checks->launch, call->thread));
    return true;
}

static void
fail_with(cumo_call *call, const cumo_fault_entry *entry)
{
    char text[sizeof call->error.message + sizeof "-9223372036854775808"];
    size_t length = 0;
    for (const char *next = all_sites[entry->site].message; *next && length < sizeof call->error.message; next++) {
        if ((unsigned char)*next > CUMO_FAULT_NUMBERS) {
            text[length++] = *next;
        } else {
            length += (size_t)snprintf(text + length, sizeof text - length, "%lld", entry->numbers[*next - 1]);
        }
    }
    cumo_error_set(&call->error, all_sites[entry->site].kind, "%.*s", (int)length, text);
}

/* Without memory to note that, the thread is told again. */
static void
tell(cumo_call *call, fault *own)
{
    for (size_t i = 0; i < own->told_count; i++) {
        if (own->told[i] == call->thread) return;
    }
    if (call->error.kind == CUMO_OK) fail_with(call, &own->entry);
    uint64_t *told = realloc(own->told, (own->told_count + 1) * sizeof *told);
    if (!told) return;
    own->told = told;
    own->told[own->told_count++] = call->thread;
}

/* One error, with the message of the oldest, stands for all the faults that are found together. */
static bool
check(cumo_call *call, cumo_launch_set launches, bool takes_unknown)
{
    for (int device = 0; device < CUMO_MAX_DEVICES; device++) take_entries(device);
    for (uint64_t i = oldest; i < fault_count; i++) {
        fault *own = &faults[i % MOST_FAULTS];
        if (cumo_launch_sets_meet(own->launches, launches) || (takes_unknown && own->told_count == 0)) tell(call, own);
    }
    return call->error.kind == CUMO_OK;
}

bool
cumo_fault_check(cumo_call *call, cumo_launch_set launches)
{
    return !launches.threads || check(call, launches, false);
}

bool
cumo_fault_check_all(cumo_call *call)
{
    return check(call, (cumo_launch_set){1, launch_count, cumo_launch_set_of(0, call->thread).threads}, true);
}
