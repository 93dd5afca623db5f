#include "backend/cpu/kernels/logic.h"

#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/kernels/access.h"
#include "backend/cpu/kernels/bits.h"

/* Shorter rows are better unpacked, many to a block. */
#define SHORT_ROW 32

typedef struct {
    cumo_walk walk;
    cumo_bit_words *registers; /* One for each instruction. */
} logic_job;

static bool
runs_packed(const cumo_program *program, const cumo_instruction *instruction)
{
    if (instruction->dtype != CUMO_BIT) return false;
    switch (instruction->op) {
    case CUMO_OP_LOAD:
    case CUMO_OP_STORE:
        return cumo_step_is_contiguous(
            &program->patterns[program->accesses[instruction->slot].pattern][program->rank - 1]);
    case CUMO_OP_SCALAR:
    case CUMO_OP_AND:
    case CUMO_OP_OR:
    case CUMO_OP_XOR:
    case CUMO_OP_NOT:
    case CUMO_OP_EQ: return true;
    default: return false;
    }
}

bool
cumo_is_packed_logic(const cumo_program *program)
{
    for (int i = 0; i < program->map.length; i++) {
        if (!runs_packed(program, &program->map.instructions[i])) return false;
    }
    return program->extents[program->rank - 1] >= SHORT_ROW && !program->in_order;
}

#define EACH_WORD(formula) \
    for (int word = 0; word < (span->count + 63) / 64; word++) result[word] = (formula)

static void
run_block(const logic_job *job, const cumo_block_span *span)
{
    const cumo_program *program = job->walk.program;
    for (int i = 0; i < program->map.length; i++) {
        const cumo_instruction *instruction = &program->map.instructions[i];
        const uint64_t *x = job->registers[instruction->operands[0]];
        const uint64_t *y = job->registers[instruction->operands[1]];
        uint64_t *result = job->registers[i];
        switch (instruction->op) {
        case CUMO_OP_AND: EACH_WORD(x[word] & y[word]); break;
        case CUMO_OP_OR: EACH_WORD(x[word] | y[word]); break;
        case CUMO_OP_XOR: EACH_WORD(x[word] ^ y[word]); break;
        case CUMO_OP_NOT: EACH_WORD(~x[word]); break;
        case CUMO_OP_EQ: EACH_WORD(~(x[word] ^ y[word])); break;
        case CUMO_OP_SCALAR:
            memset(result, program->scalars[instruction->slot].as.bit ? 0xFF : 0, sizeof(cumo_bit_words));
            break;
        default: {
            const cumo_access *access = &program->accesses[instruction->slot];
            if (instruction->op == CUMO_OP_LOAD) {
                cumo_bits_read(access->data, cumo_span_position(span, access), span->count, result);
            } else {
                cumo_bits_write(access->data, cumo_span_position(span, access), span->count, x);
            }
        }
        }
    }
}

static void
logic_task(void *argument, int64_t task, int worker)
{
    const logic_job *job = argument;
    int64_t row = job->walk.extents[job->walk.rank - 1];
    cumo_block_span span;
    for (int64_t first = 0, tally = 0; first < job->walk.program->size; first += row) {
        for (int64_t column = 0; column < row; column += CUMO_RUN_BITS) {
            cumo_span_start(&span, &job->walk, first + column, (int)cumo_min(row - column, CUMO_RUN_BITS));
            run_block(job, &span);
            if (cumo_cpu_should_stop_after(&tally, span.count)) return;
        }
    }
}

bool
cumo_cpu_packed_logic(cumo_call *call, const cumo_program *program)
{
    logic_job job;
    cumo_small_memory small;
    size_t bytes = cumo_padded((size_t)program->map.length * sizeof(cumo_bit_words));
    cumo_walk_start(&job.walk, program, program->rank);
    job.registers = (cumo_bit_words *)cumo_cpu_worker_memory(call, bytes, 1, &small);
    return job.registers && cumo_cpu_try_tasks(call, logic_task, &job, 1, program->size / 16);
}
