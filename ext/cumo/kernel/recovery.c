#include "kernel/recovery.h"

static void
scale_terms(cumo_program *program)
{
    cumo_code *map = &program->map;
    cumo_value_id step = cumo_emit_scalar(program, map, cumo_scalar_from_integer(CUMO_DFLOAT, 1));
    for (int a = 0; a < map->yield_count; a++) {
        if (!(program->unguarded_sums >> a & 1)) continue;
        cumo_value_id operands[] = {map->yields[a], step};
        map->yields[a] = (uint8_t)cumo_emit_op(map, CUMO_OP_STEP_OUT, cumo_code_dtype(map, operands[0]), operands);
    }
}

/* A result that comes from such a sum is proportional to it, so it lacks the same step. */
static void
recover_results(cumo_program *program)
{
    cumo_code *finish = &program->finish;
    bool is_scaled[CUMO_MAX_INSTRUCTIONS] = {0};
    for (int i = 0, length = finish->length; i < length; i++) {
        cumo_instruction own = finish->instructions[i];
        is_scaled[i] = own.op == CUMO_OP_ARGUMENT && program->unguarded_sums >> own.slot & 1;
        for (int j = 0; j < cumo_op_arity(own.op); j++) is_scaled[i] |= is_scaled[own.operands[j]];
        if (own.op != CUMO_OP_STORE || !is_scaled[i]) continue;

        /* The store gives its place to a load of what the first run left. */
        finish->instructions[i] =
            (cumo_instruction){.op = CUMO_OP_LOAD, .dtype = own.dtype, .result = own.dtype, .slot = own.slot};
        cumo_value_id operands[] = {i, own.operands[0]};
        cumo_emit_store(finish, own.slot, cumo_emit_op(finish, CUMO_OP_RECOVER, own.dtype, operands));
    }
}

void
cumo_program_make_recovery(cumo_program *program)
{
    scale_terms(program);
    recover_results(program);
    program->unguarded_sums = 0;
}
