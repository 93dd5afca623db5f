#include "kernel/function.h"

#define CASTS_A_HALF_OP 2
#define SPARE_SCALARS (CUMO_MAX_SCALARS - CUMO_FUNCTION_CONSTANTS - CUMO_MAX_ACCUMULATORS - 1)

int
cumo_function_weight(const cumo_function *function)
{
    if (function->loops) return CUMO_MAX_INSTRUCTIONS;
    int length = function->code.length;
    for (int i = 0; i < function->code.length; i++)
        length += cumo_goes_through_sfloat(&function->code.instructions[i]) ? CASTS_A_HALF_OP : 0;
    return (length + CUMO_INSTRUCTIONS_AN_OP - 1) / CUMO_INSTRUCTIONS_AN_OP;
}

static cumo_value_id
emit_one(cumo_program *program, cumo_code *code, cumo_instruction instruction, const cumo_value_id *values)
{
    for (int i = 0; i < cumo_op_arity(instruction.op); i++)
        instruction.operands[i] = (uint8_t)values[instruction.operands[i]];

    /* A Ruby number is converted once, here, and not by every thread. */
    const cumo_instruction *source = &code->instructions[instruction.operands[0]];
    if (instruction.op != CUMO_OP_CAST || source->op != CUMO_OP_SCALAR || program->scalar_count >= SPARE_SCALARS)
        return cumo_emit(code, instruction);
    cumo_value_id converted =
        cumo_emit_scalar(program, code, cumo_scalar_cast(program->scalars[source->slot], instruction.result));
    program->converted_from[program->scalar_count - 1] = source->slot;
    return converted;
}

void
cumo_emit_function(cumo_program *program, cumo_code *code, const cumo_function *function,
                   const cumo_value_id *arguments, cumo_value_id *results)
{
    cumo_value_id values[CUMO_FUNCTION_INSTRUCTIONS] = {0};
    for (int i = 0; i < function->code.length; i++) {
        cumo_instruction instruction = function->code.instructions[i];
        switch (instruction.op) {
        case CUMO_OP_ARGUMENT: values[i] = arguments[i]; break;
        case CUMO_OP_SCALAR: values[i] = cumo_emit_scalar(program, code, function->constants[instruction.slot]); break;
        default: values[i] = emit_one(program, code, instruction, values);
        }
    }
    for (int i = 0; i < function->result_count; i++) results[i] = values[function->results[i]];
}

static void
emit_and_yield(cumo_program *program, cumo_code *code, const cumo_function *function, const cumo_value_id *arguments)
{
    cumo_value_id results[CUMO_FUNCTION_RESULTS];
    cumo_emit_function(program, code, function, arguments, results);
    for (int i = 0; i < function->result_count; i++) cumo_code_yield(code, results[i]);
}

void
cumo_folding_build(const cumo_folding *folding, cumo_program *program, const cumo_value_id *totals, int64_t count)
{
    const cumo_function *identity = folding->identity;
    int accumulators = identity->result_count;
    cumo_value_id pairs[2 * CUMO_MAX_ACCUMULATORS] = {0};
    cumo_value_id finals[CUMO_MAX_ACCUMULATORS + 1] = {0};
    for (int i = 0; i < accumulators; i++) {
        cumo_scalar start = identity->constants[identity->code.instructions[identity->results[i]].slot];
        cumo_code_yield(&program->map, totals[i]);
        program->identities[i] = cumo_program_add_scalar(program, start);
        pairs[i] = cumo_emit_argument(&program->combine, i, start.dtype);
        pairs[accumulators + i] = cumo_emit_argument(&program->combine, CUMO_MAX_ACCUMULATORS + i, start.dtype);
        finals[i] = cumo_emit_argument(&program->finish, i, start.dtype);
    }
    finals[accumulators] = cumo_emit_scalar(program, &program->finish, cumo_scalar_from_integer(CUMO_INT64, count));
    emit_and_yield(program, &program->combine, folding->combine, pairs);
    emit_and_yield(program, &program->finish, folding->finish, finals);
}
