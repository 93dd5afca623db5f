/* How a kernel tells the host of a fault, as both see it. memory/fault.h has the rules. */
#ifndef CUMO_FORMULA_FAULT_LOG_H
#define CUMO_FORMULA_FAULT_LOG_H
#include "kernel/formulas/types.h"

#define CUMO_FAULT_NUMBERS 5

/* Several times the launches that a stream queues. */
#define CUMO_FAULT_LOG_LENGTH 4096

typedef struct {
    cumo_uint64 launch, thread, site;
    cumo_int64 numbers[CUMO_FAULT_NUMBERS]; /* For the site's message. */
} cumo_fault_entry;

/* A ring in host memory, which only one device writes. A launch adds at most one entry, and then counts it. */
typedef struct {
    cumo_uint64 count;
    cumo_fault_entry entries[CUMO_FAULT_LOG_LENGTH];
} cumo_fault_log;

/* The last parameter of a checked kernel. */
typedef struct {
    cumo_fault_log *log;
    cumo_uint64 launch, thread, first_site;
} cumo_checks;

#endif
