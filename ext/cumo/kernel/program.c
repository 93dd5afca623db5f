#include "kernel/program.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static void
start_code(cumo_code *code)
{
    code->length = code->yield_count = 0;
    code->overflowed = false;
}

void
cumo_program_start(cumo_program *program)
{
    program->rank = program->kept_rank = 0;
    program->in_order = false;
    program->joint_patterns = program->unguarded_sums = 0;
    program->pattern_count = program->access_count = program->scalar_count = 0;
    start_code(&program->map);
    start_code(&program->combine);
    start_code(&program->finish);
}

void
cumo_program_start_run(cumo_program *program, int64_t size)
{
    cumo_program_start(program);
    program->rank = program->kept_rank = program->pattern_count = 1;
    program->size = program->reach = program->extents[0] = size;
    program->patterns[0][0] = (cumo_step){.stride = 1};
}

static void
copy_code(cumo_code *copy, const cumo_code *code)
{
    memcpy(copy, code, offsetof(cumo_code, instructions) + (size_t)code->length * sizeof *code->instructions);
}

/* Most of a program is spare room, whose pages are better left untouched. */
cumo_program *
cumo_program_duplicate(const cumo_program *program)
{
    cumo_program *copy = malloc(sizeof *copy);
    if (!copy) return NULL;
    memcpy(copy, program,
           offsetof(cumo_program, patterns) + (size_t)program->pattern_count * sizeof *program->patterns);
    memcpy(copy->accesses, program->accesses, (size_t)program->access_count * sizeof *program->accesses);
    memcpy(copy->scalars, program->scalars, (size_t)program->scalar_count * sizeof *program->scalars);
    memcpy(copy->converted_from, program->converted_from, (size_t)program->scalar_count);
    memcpy(copy->identities, program->identities, sizeof program->identities);
    copy->order = program->order;
    copy->unguarded_sums = program->unguarded_sums;
    copy_code(&copy->map, &program->map);
    copy_code(&copy->combine, &program->combine);
    copy_code(&copy->finish, &program->finish);
    return copy;
}

static bool
code_stores(const cumo_code *code, int access)
{
    for (int i = 0; i < code->length; i++) {
        if (code->instructions[i].op == CUMO_OP_STORE && code->instructions[i].slot == access) return true;
    }
    return false;
}

bool
cumo_program_stores(const cumo_program *program, int access)
{
    return code_stores(&program->map, access) || code_stores(&program->finish, access);
}

bool
cumo_program_overflowed(const cumo_program *program)
{
    return program->map.overflowed || program->combine.overflowed || program->finish.overflowed;
}

bool
cumo_pattern_is_dense(const cumo_program *program, int pattern)
{
    int64_t stride = 1;
    for (int axis = program->rank - 1; axis >= 0; axis--) {
        const cumo_step *step = &program->patterns[pattern][axis];
        if (step->table || (program->extents[axis] != 1 && step->stride != stride)) return false;
        stride *= program->extents[axis];
    }
    return true;
}

int
cumo_program_add_scalar(cumo_program *program, cumo_scalar scalar)
{
    if (program->scalar_count == CUMO_MAX_SCALARS) {
        program->map.overflowed = true;
        return 0;
    }
    program->scalars[program->scalar_count] = scalar;
    program->converted_from[program->scalar_count] = (uint8_t)program->scalar_count;
    return program->scalar_count++;
}

cumo_dtype
cumo_code_dtype(const cumo_code *code, cumo_value_id value)
{
    return (cumo_dtype)code->instructions[value].result;
}

void
cumo_code_yield(cumo_code *code, cumo_value_id value)
{
    code->yields[code->yield_count++] = (uint8_t)value;
}

/* It cannot come before its first operand, and what a finished loop computed is out of reach. */
static cumo_value_id
find_equal(const cumo_code *code, const cumo_instruction *instruction)
{
    int finished_loops = 0;
    for (int i = code->length - 1; i >= instruction->operands[0]; i--) {
        const cumo_instruction *known = &code->instructions[i];
        if (known->op == CUMO_OP_REPEAT) finished_loops++;
        if (finished_loops == 0 && memcmp(known, instruction, sizeof *known) == 0) return i;
        if (known->op == CUMO_OP_LOOP && finished_loops > 0) finished_loops--;
    }
    return -1;
}

bool
cumo_goes_through_sfloat(const cumo_instruction *instruction)
{
    cumo_op op = instruction->op;
    if (!cumo_dtype_is_half(instruction->dtype) || op > CUMO_OP_CAST) return false;
    if (op == CUMO_OP_CAST) return instruction->result != CUMO_SFLOAT;
    return op != CUMO_OP_NEARLY_EQ && op != CUMO_OP_TO_KEY && op != CUMO_OP_FROM_KEY;
}

/* SFloat has over twice a half's digits, so + - * / and sqrt come out as if they had been rounded only once. */
static cumo_value_id
emit_through_sfloat(cumo_code *code, cumo_instruction instruction)
{
    cumo_value_id operands[CUMO_MAX_ARITY];
    for (int i = 0; i < CUMO_MAX_ARITY; i++) operands[i] = instruction.operands[i];
    return cumo_emit_cast(code, cumo_emit_op(code, instruction.op, CUMO_SFLOAT, operands), instruction.result);
}

static cumo_value_id
append(cumo_code *code, cumo_instruction instruction)
{
    if (code->length == CUMO_MAX_INSTRUCTIONS) {
        code->overflowed = true;
        return 0;
    }
    code->instructions[code->length] = instruction;
    return code->length++;
}

cumo_value_id
cumo_emit(cumo_code *code, cumo_instruction instruction)
{
    if (cumo_goes_through_sfloat(&instruction)) return emit_through_sfloat(code, instruction);
    cumo_value_id equal = instruction.op < CUMO_OP_VARIABLE ? find_equal(code, &instruction) : -1;
    return equal >= 0 ? equal : append(code, instruction);
}

static cumo_value_id
emit_source(cumo_code *code, cumo_op op, int slot, cumo_dtype dtype)
{
    return cumo_emit(code, (cumo_instruction){.op = op, .dtype = dtype, .result = dtype, .slot = (uint8_t)slot});
}

cumo_value_id
cumo_emit_load(cumo_code *code, int access, cumo_dtype dtype)
{
    return emit_source(code, CUMO_OP_LOAD, access, dtype);
}

cumo_value_id
cumo_emit_position(cumo_code *code, int access)
{
    return emit_source(code, CUMO_OP_POSITION, access, CUMO_INT64);
}

cumo_value_id
cumo_emit_scalar(cumo_program *program, cumo_code *code, cumo_scalar scalar)
{
    uint8_t slot = (uint8_t)cumo_program_add_scalar(program, scalar);
    return append(
        code, (cumo_instruction){.op = CUMO_OP_SCALAR, .dtype = scalar.dtype, .result = scalar.dtype, .slot = slot});
}

cumo_value_id
cumo_emit_argument(cumo_code *code, int argument, cumo_dtype dtype)
{
    return emit_source(code, CUMO_OP_ARGUMENT, argument, dtype);
}

cumo_value_id
cumo_emit_cast(cumo_code *code, cumo_value_id value, cumo_dtype dtype)
{
    cumo_dtype from = cumo_code_dtype(code, value);
    if (from == dtype) return value;
    return cumo_emit(code, (cumo_instruction){.op = CUMO_OP_CAST, .dtype = from, .result = dtype, .operands = {value}});
}

cumo_value_id
cumo_emit_op(cumo_code *code, cumo_op op, cumo_dtype dtype, const cumo_value_id *operands)
{
    if (op == CUMO_OP_CAST) return cumo_emit_cast(code, operands[0], dtype);
    cumo_instruction instruction = {.op = op, .dtype = dtype, .result = cumo_op_result(op, dtype)};
    for (int i = 0; i < cumo_op_arity(op); i++) {
        instruction.operands[i] = (uint8_t)cumo_emit_cast(code, operands[i], cumo_op_operand(op, dtype, i));
    }
    return cumo_emit(code, instruction);
}

void
cumo_emit_store(cumo_code *code, int access, cumo_value_id value)
{
    cumo_dtype dtype = cumo_code_dtype(code, value);
    cumo_emit(code,
              (cumo_instruction){
                  .op = CUMO_OP_STORE, .dtype = dtype, .result = dtype, .slot = (uint8_t)access, .operands = {value}});
}
