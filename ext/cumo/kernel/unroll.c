/* Turns a reduction of a few elements into an elementwise function, which fuses like any other. */
#include <string.h>

#include "kernel/reduction.h"

void
cumo_recipe_program(const cumo_recipe *recipe, cumo_program *program)
{
    cumo_value_id operands[2] = {0};
    cumo_program_start(program);
    for (int i = 0; i < cumo_reduction_operands(recipe->reduction); i++)
        operands[i] = cumo_emit_argument(&program->map, i, recipe->dtypes[i]);
    cumo_reduction_build(recipe, program, operands);
}

/* Adds one of the program's codes to the function's. `yields` may be among the arguments. */
static void
append(cumo_code *code, const cumo_code *part, const cumo_value_id *arguments, cumo_value_id *yields)
{
    cumo_value_id values[CUMO_MAX_INSTRUCTIONS] = {0};
    for (int i = 0; i < part->length; i++) {
        cumo_instruction instruction = part->instructions[i];
        for (int j = 0; j < cumo_op_arity(instruction.op); j++)
            instruction.operands[j] = (uint8_t)values[instruction.operands[j]];
        values[i] = instruction.op == CUMO_OP_ARGUMENT ? arguments[instruction.slot] : cumo_emit(code, instruction);
    }
    for (int i = 0; i < part->yield_count; i++) yields[i] = values[part->yields[i]];
}

/* A function has no totals for the host to look at, so one op that stays in range adds all the terms. */
static cumo_value_id
add_in_range(cumo_function *function, const cumo_code *map, const cumo_value_id *arguments, int arity,
             cumo_value_id zero)
{
    cumo_value_id terms[CUMO_MAX_ARITY] = {zero, zero, zero, zero};
    for (int first = 0; first < function->argument_count; first += arity)
        append(&function->code, map, arguments + first, &terms[first / arity]);
    return cumo_emit_op(&function->code, CUMO_OP_TOTAL, cumo_code_dtype(&function->code, zero), terms);
}

bool
cumo_recipe_unroll(const cumo_recipe *recipe, const cumo_program *program, cumo_function *function)
{
    int arity = cumo_reduction_operands(recipe->reduction);
    if (recipe->count * arity > CUMO_FUNCTION_ARGUMENTS) return false;
    bool is_sum = recipe->reduction == CUMO_REDUCE_SUM || recipe->reduction == CUMO_REDUCE_MULSUM;
    if (program->unguarded_sums && (!is_sum || recipe->count > CUMO_MAX_ARITY)) return false;
    *function = (cumo_function){
        .argument_count = (int)recipe->count * arity, .constant_count = program->scalar_count, .result_count = 1};
    memcpy(function->constants, program->scalars, (size_t)program->scalar_count * sizeof *program->scalars);

    cumo_code *code = &function->code;
    cumo_value_id arguments[CUMO_FUNCTION_ARGUMENTS] = {0};
    for (int i = 0; i < function->argument_count; i++)
        arguments[i] = cumo_emit_argument(code, i, recipe->dtypes[i % arity]);

    cumo_value_id totals[2 * CUMO_MAX_ACCUMULATORS] = {0};
    for (int i = 0; i < program->map.yield_count; i++) {
        uint8_t slot = (uint8_t)program->identities[i];
        cumo_dtype dtype = program->scalars[slot].dtype;
        totals[i] =
            cumo_emit(code, (cumo_instruction){.op = CUMO_OP_SCALAR, .dtype = dtype, .result = dtype, .slot = slot});
    }
    if (program->unguarded_sums) {
        totals[0] = add_in_range(function, &program->map, arguments, arity, totals[0]);
    } else {
        for (int first = 0; first < function->argument_count; first += arity) {
            append(code, &program->map, arguments + first, totals + CUMO_MAX_ACCUMULATORS);
            append(code, &program->combine, totals, totals);
        }
    }
    append(code, &program->finish, totals, totals);
    function->results[0] = (uint8_t)totals[0];
    return !code->overflowed && code->length <= CUMO_FUNCTION_INSTRUCTIONS / 2;
}
