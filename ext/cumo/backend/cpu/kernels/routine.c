#include "backend/cpu/kernels/routine.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/threads/interrupt.h"

#define NEVER (-1)

/* Registers that take no more than this are not worth the search for those that could be shared. */
#define UNSHARED_BYTES 12288

static bool
computes(const cumo_instruction *instruction)
{
    return instruction->op <= CUMO_OP_CAST;
}

static bool
has_register(const cumo_instruction *instruction)
{
    return instruction->op != CUMO_OP_STORE && instruction->op != CUMO_OP_ARGUMENT && instruction->op < CUMO_OP_LOOP;
}

static void
find_last_uses(const cumo_code *code, int *last_use)
{
    int open_loops = 0; /* A loop needs its values again, so they keep their registers. */
    for (int i = 0; i < code->length; i++) {
        const cumo_instruction *instruction = &code->instructions[i];
        last_use[i] = NEVER;
        for (int j = 0; j < cumo_op_arity(instruction->op); j++) {
            int operand = instruction->operands[j];
            cumo_op source = code->instructions[operand].op;
            if (source != CUMO_OP_SCALAR && source != CUMO_OP_ARGUMENT) last_use[operand] = open_loops ? NEVER : i;
        }
        open_loops += (instruction->op == CUMO_OP_LOOP) - (instruction->op == CUMO_OP_REPEAT);
    }
    for (int i = 0; i < code->yield_count; i++) {
        const cumo_instruction *yield = &code->instructions[code->yields[i]];
        last_use[code->yields[i]] = NEVER;
        if (yield->op == CUMO_OP_CAST) last_use[yield->operands[0]] = NEVER; /* A sum may take it uncast. */
    }
}

/* Chooses an instruction's loop, and notes the scalars of which it needs a whole register. */
static cumo_loop
choose_loop(cumo_routine *routine, const cumo_instruction *instruction)
{
    const cumo_code *code = routine->code;
    unsigned scalars = 0;
    for (int i = 0; i < cumo_op_arity(instruction->op); i++)
        scalars |= (unsigned)(cumo_operand_of(code, instruction, i)->op == CUMO_OP_SCALAR) << i;
    const cumo_scalar_loop *special = scalars ? cumo_scalar_loop_for(instruction, scalars) : NULL;
    if (special) scalars &= ~special->scalars;
    for (int i = 0; scalars >> i; i++) {
        if (scalars >> i & 1) routine->is_single[instruction->operands[i]] = false;
    }
    return special ? special->loop : computes(instruction) ? cumo_loop_for(code, instruction) : NULL;
}

static size_t
register_bytes(const cumo_routine *routine, int value)
{
    size_t count = routine->is_single[value] ? 1 : (size_t)routine->capacity;
    return cumo_padded(count * cumo_dtype_size(cumo_code_dtype(routine->code, value)));
}

/* Gives a value the register of a dead one where it can. */
static void
share_registers(cumo_routine *routine)
{
    const cumo_code *code = routine->code;
    int last_use[CUMO_MAX_INSTRUCTIONS];
    int spare[CUMO_MAX_INSTRUCTIONS]; /* Dead values, whose registers can be used again. */
    int spare_count = 0;
    find_last_uses(code, last_use);
    routine->bytes = 0;
    for (int i = 0; i < code->length; i++) {
        const cumo_instruction *instruction = &code->instructions[i];
        size_t size = cumo_dtype_size(instruction->result);
        int at = instruction->op == CUMO_OP_SCALAR ? -1 : spare_count - 1;
        while (at >= 0 && cumo_dtype_size(cumo_code_dtype(code, spare[at])) != size) at--;
        if (!has_register(instruction)) {
            routine->offsets[i] = 0;
        } else if (at >= 0) {
            routine->offsets[i] = routine->offsets[spare[at]];
            spare[at] = spare[--spare_count];
        } else {
            routine->offsets[i] = (uint32_t)routine->bytes;
            routine->bytes += register_bytes(routine, i);
        }
        for (int j = 0; j < cumo_op_arity(instruction->op); j++) {
            int operand = instruction->operands[j];
            if (last_use[operand] != i) continue;
            last_use[operand] = NEVER;
            spare[spare_count++] = operand;
        }
    }
}

void
cumo_routine_prepare(cumo_routine *routine, const cumo_program *program, const cumo_code *code, int capacity)
{
    size_t bytes = 0;
    routine->program = program;
    routine->code = code;
    routine->length = code->length;
    routine->capacity = capacity;
    routine->has_loop = false;
    for (int i = 0; i < code->length; i++) {
        const cumo_instruction *instruction = &code->instructions[i];
        routine->has_loop |= instruction->op == CUMO_OP_LOOP;
        routine->is_single[i] = instruction->op == CUMO_OP_SCALAR;
        routine->loops[i] = choose_loop(routine, instruction);
    }
    for (int i = 0; i < code->yield_count; i++) routine->is_single[code->yields[i]] = false;
    for (int i = 0; i < code->length; i++) {
        routine->offsets[i] = (uint32_t)bytes;
        if (has_register(&code->instructions[i])) bytes += register_bytes(routine, i);
    }
    routine->bytes = bytes;
    if (bytes > UNSHARED_BYTES) share_registers(routine);
}

void
cumo_routine_load_scalars(const cumo_routine *routine, char *registers)
{
    for (int i = 0; i < routine->code->length; i++) {
        const cumo_instruction *instruction = &routine->code->instructions[i];
        if (instruction->op != CUMO_OP_SCALAR) continue;
        cumo_fill_elements(registers + routine->offsets[i], &routine->program->scalars[instruction->slot].as,
                           cumo_dtype_size(instruction->result), routine->is_single[i] ? 1 : routine->capacity);
    }
}

/* A value that is stored next can be computed straight into the array. */
static void *
final_address(const cumo_routine *routine, const cumo_block_span *span, int i)
{
    const cumo_instruction *next = &routine->code->instructions[i + 1];
    if (i + 1 == routine->code->length || next->op != CUMO_OP_STORE || next->operands[0] != i) return NULL;
    return cumo_span_address(span, &routine->program->accesses[next->slot]);
}

static int
start_of_loop(const cumo_code *code, int at)
{
    for (int open_loops = 1; open_loops > 0;) {
        cumo_op op = code->instructions[--at].op;
        open_loops += (op == CUMO_OP_REPEAT) - (op == CUMO_OP_LOOP);
    }
    return at;
}

/* Runs one of a loop's own instructions, and returns the instruction after which to go on. */
static int
steer(const cumo_routine *routine, char *registers, int count, int at, cumo_values values)
{
    const cumo_instruction *instruction = &routine->code->instructions[at];
    const uint8_t *operands = instruction->operands;
    size_t bytes = (size_t)count * cumo_dtype_size(instruction->dtype);
    switch (instruction->op) {
    case CUMO_OP_VARIABLE: values[at] = memcpy(registers + routine->offsets[at], values[operands[0]], bytes); break;
    case CUMO_OP_ASSIGN: memmove(registers + routine->offsets[operands[0]], values[operands[1]], bytes); break;
    case CUMO_OP_REPEAT:
        return memchr(values[operands[0]], 1, bytes) && !cumo_should_stop() ? start_of_loop(routine->code, at) : at;
    default: break;
    }
    return at;
}

void
cumo_routine_run(const cumo_routine *routine, char *registers, const cumo_block_span *span, int count,
                 void *const *arguments, cumo_values values)
{
    const cumo_access *accesses = routine->program->accesses;
    void *stored = NULL;
    values[0] = NULL; /* Unused operands name value 0. */
    for (int i = 0; i < routine->length; i++) {
        const cumo_instruction *instruction = &routine->code->instructions[i];
        void *target = registers + routine->offsets[i];
        void *address = NULL;
        switch (instruction->op) {
        case CUMO_OP_SCALAR: break;
        case CUMO_OP_VARIABLE:
        case CUMO_OP_LOOP:
        case CUMO_OP_ASSIGN:
        case CUMO_OP_REPEAT:
            i = steer(routine, registers, count, i, values);
            stored = NULL;
            continue;
        case CUMO_OP_ARGUMENT: target = arguments[instruction->slot]; break;
        case CUMO_OP_STORE:
            if (!stored) cumo_span_scatter(span, &accesses[instruction->slot], values[instruction->operands[0]]);
            break;
        case CUMO_OP_LOAD:
        case CUMO_OP_POSITION: {
            void *in_place = cumo_span_address(span, &accesses[instruction->slot]);
            if (in_place) {
                target = in_place;
                break;
            }
            address = final_address(routine, span, i);
            target = address ? address : target;
            cumo_span_gather(span, &accesses[instruction->slot], target);
            break;
        }
        default: {
            const void *operands[CUMO_MAX_ARITY];
            for (int j = 0; j < CUMO_MAX_ARITY; j++) operands[j] = values[instruction->operands[j]];
            address = final_address(routine, span, i);
            target = address ? address : target;
            routine->loops[i](target, operands, count);
        }
        }
        values[i] = target;
        stored = address;
    }
}
