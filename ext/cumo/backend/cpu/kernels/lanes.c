#include "backend/cpu/kernels/lanes.h"

#include <string.h>

#include "base/arithmetic.h"

static bool
combines_directly(const cumo_program *program)
{
    const cumo_code *code = &program->combine;
    for (int a = 0; a < code->yield_count; a++) {
        const cumo_instruction *last = &code->instructions[code->yields[a]];
        if (cumo_op_arity(last->op) != 2 || !cumo_is_argument(cumo_operand_of(code, last, 0), a) ||
            !cumo_is_argument(cumo_operand_of(code, last, 1), CUMO_MAX_ACCUMULATORS + a)) {
            return false;
        }
    }
    return true;
}

static bool
runs_routine(const cumo_combiner *combiner)
{
    return !combiner->is_direct && !combiner->joint_loop;
}

void
cumo_combiner_prepare(cumo_combiner *combiner, const cumo_program *program, int lanes)
{
    const cumo_code *code = &program->combine;
    combiner->program = program;
    combiner->accumulators = code->yield_count;
    combiner->is_direct = combines_directly(program);
    combiner->joint_loop = combiner->is_direct ? NULL : cumo_combining_loop_for(code);
    combiner->lane_bytes = 0;
    EACH_ACCUMULATOR (combiner, a) {
        combiner->sizes[a] = cumo_dtype_size(cumo_code_dtype(code, code->yields[a]));
        size_t bytes = cumo_padded((size_t)lanes * combiner->sizes[a]);
        if (bytes > combiner->lane_bytes) combiner->lane_bytes = bytes;
        if (combiner->is_direct) combiner->loops[a] = cumo_loop_for(code, &code->instructions[code->yields[a]]);
    }
    combiner->bytes = (size_t)combiner->accumulators * combiner->lane_bytes;
    if (!runs_routine(combiner)) return;
    cumo_routine_prepare(&combiner->routine, program, code, lanes);
    combiner->bytes += combiner->routine.bytes;
}

void
cumo_lanes_start(cumo_lanes *lanes, const cumo_combiner *combiner, char *memory)
{
    lanes->combiner = combiner;
    EACH_ACCUMULATOR (combiner, a) lanes->totals[a] = memory + (size_t)a * combiner->lane_bytes;
    lanes->registers = memory + (size_t)combiner->accumulators * combiner->lane_bytes;
    if (runs_routine(combiner)) cumo_routine_load_scalars(&combiner->routine, lanes->registers);
}

void
cumo_lanes_reset(const cumo_lanes *lanes, int count)
{
    const cumo_combiner *combiner = lanes->combiner;
    const cumo_program *program = combiner->program;
    EACH_ACCUMULATOR (combiner, a)
        cumo_fill_elements(lanes->totals[a], &program->scalars[program->identities[a]].as, combiner->sizes[a], count);
}

static void
absorb_by_routine(const cumo_lanes *lanes, const void *const *values, int count)
{
    const cumo_combiner *combiner = lanes->combiner;
    void *arguments[2 * CUMO_MAX_ACCUMULATORS];
    cumo_values results;
    EACH_ACCUMULATOR (combiner, a) {
        arguments[a] = lanes->totals[a];
        arguments[CUMO_MAX_ACCUMULATORS + a] = (void *)values[a];
    }
    cumo_routine_run(&combiner->routine, lanes->registers, NULL, count, arguments, results);
    EACH_ACCUMULATOR (combiner, a)
        memmove(lanes->totals[a], results[combiner->program->combine.yields[a]], (size_t)count * combiner->sizes[a]);
}

void
cumo_lanes_absorb(const cumo_lanes *lanes, const void *const *values, int count)
{
    const cumo_combiner *combiner = lanes->combiner;
    if (runs_routine(combiner)) {
        absorb_by_routine(lanes, values, count);
    } else if (combiner->joint_loop) {
        combiner->joint_loop(lanes->totals, values, count);
    } else {
        EACH_ACCUMULATOR (combiner, a)
            combiner->loops[a](lanes->totals[a], (const void *[]){lanes->totals[a], values[a]}, count);
    }
}

void
cumo_lanes_fold(const cumo_lanes *lanes, int depth, int width)
{
    const void *upper[CUMO_MAX_ACCUMULATORS] = {0};
    while (depth > 1) {
        int staying = (depth + 1) / 2;
        EACH_ACCUMULATOR (lanes->combiner, a)
            upper[a] = (char *)lanes->totals[a] + (size_t)(staying * width) * lanes->combiner->sizes[a];
        cumo_lanes_absorb(lanes, upper, (depth - staying) * width);
        depth = staying;
    }
}
