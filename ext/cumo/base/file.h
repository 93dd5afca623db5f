/* Reading a range of a file straight into an array's memory. */
#ifndef CUMO_FILE_H
#define CUMO_FILE_H
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CUMO_FILE_ENDED (-1)

typedef struct {
    int descriptor;
    int64_t offset;
    size_t bytes;
    char *target;
    atomic_int *failure; /* Stays 0, or becomes an errno or CUMO_FILE_ENDED. The engine itself has not failed then. */
} cumo_file_read;

/* Reads `bytes` from `start` in the job's range into host memory. Any number of threads may, and all stop once one
 * has failed. */
bool cumo_file_read_piece(const cumo_file_read *job, size_t start, size_t bytes, char *target);

/* Reads the whole range into host memory, shared among the workers. */
void cumo_file_read_all(void *job);

#endif
