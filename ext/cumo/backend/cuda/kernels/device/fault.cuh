/* A kernel's side of memory/fault.h. */
#pragma once
#include "kernel/formulas/fault_log.h"

// The last launch that logged a fault. Offenders race here, since atomics on the host's memory would cross the bus.
__device__ cumo_uint64 cumo_faulty_launch;

// Logs two numbers and the block, unless another thread of the launch was first. A device runs one launch at a time.
__device__ inline void
cumo_log_fault(const cumo_checks &checks, int site, cumo_int64 first = 0, cumo_int64 second = 0)
{
    if (*static_cast<volatile cumo_uint64 *>(&cumo_faulty_launch) == checks.launch) return;
    if (atomicExch(&cumo_faulty_launch, checks.launch) == checks.launch) return;
    volatile cumo_fault_log *log = checks.log;
    cumo_uint64 count = log->count;
    volatile cumo_fault_entry *entry = &log->entries[count % CUMO_FAULT_LOG_LENGTH];
    entry->launch = checks.launch;
    entry->thread = checks.thread;
    entry->site = checks.first_site + site;
    entry->numbers[0] = blockIdx.x;
    entry->numbers[1] = blockIdx.y;
    entry->numbers[2] = blockIdx.z;
    entry->numbers[3] = first;
    entry->numbers[4] = second;
    __threadfence_system();
    log->count = count + 1;
}
