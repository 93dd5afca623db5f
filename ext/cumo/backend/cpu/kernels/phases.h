/* A program that is ready to run a few of its rows at a time. */
#ifndef CUMO_CPU_PHASES_H
#define CUMO_CPU_PHASES_H
#include "backend/cpu/cpu.h"

typedef struct {
    void (*run)(const void *job, int worker, int64_t first_row, int64_t end_row);
    const void *job;
    bool has_loop;
} cumo_cpu_phase;

/* `tasks` is how many shares the rows will come in. */
bool cumo_cpu_prepare_map(cumo_call *call, const cumo_program *program, int64_t rows, int64_t tasks,
                          cumo_cpu_phase *phase);
bool cumo_cpu_prepare_reduction(cumo_call *call, const cumo_program *program, int64_t tasks, cumo_cpu_phase *phase);

#endif
