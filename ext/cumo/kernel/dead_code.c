#include "kernel/dead_code.h"

static bool
has_access(const cumo_instruction *instruction)
{
    return instruction->op == CUMO_OP_LOAD || instruction->op == CUMO_OP_POSITION || instruction->op == CUMO_OP_STORE;
}

/* Loops stay whole. */
static void
sweep(cumo_code *code, const bool *is_dead)
{
    bool is_live[CUMO_MAX_INSTRUCTIONS] = {false};
    for (int i = 0; i < code->yield_count; i++) is_live[code->yields[i]] = true;
    for (int i = code->length - 1; i >= 0; i--) {
        const cumo_instruction *own = &code->instructions[i];
        is_live[i] |= own->op == CUMO_OP_STORE ? !is_dead[own->slot] : own->op >= CUMO_OP_VARIABLE;
        for (int j = 0; is_live[i] && j < cumo_op_arity(own->op); j++) is_live[own->operands[j]] = true;
    }

    uint8_t numbers[CUMO_MAX_INSTRUCTIONS] = {0};
    int length = 0;
    for (int i = 0; i < code->length; i++) {
        if (!is_live[i]) continue;
        cumo_instruction kept = code->instructions[i];
        for (int j = 0; j < cumo_op_arity(kept.op); j++) kept.operands[j] = numbers[kept.operands[j]];
        numbers[i] = (uint8_t)length;
        code->instructions[length++] = kept;
    }
    code->length = length;
    for (int i = 0; i < code->yield_count; i++) code->yields[i] = numbers[code->yields[i]];
}

void
cumo_program_drop_stores(cumo_program *program, const bool *is_dead, int *numbers)
{
    cumo_code *codes[] = {&program->map, &program->finish};
    bool is_used[CUMO_MAX_ACCESSES] = {false};
    for (int part = 0; part < 2; part++) {
        sweep(codes[part], is_dead);
        for (int i = 0; i < codes[part]->length; i++) {
            if (has_access(&codes[part]->instructions[i])) is_used[codes[part]->instructions[i].slot] = true;
        }
    }

    int count = 0;
    for (int i = 0; i < program->access_count; i++) {
        numbers[i] = is_used[i] ? count++ : -1;
        if (is_used[i]) program->accesses[numbers[i]] = program->accesses[i];
    }
    program->access_count = count;
    for (int part = 0; part < 2; part++) {
        for (cumo_instruction *i = codes[part]->instructions; i < codes[part]->instructions + codes[part]->length;
             i++) {
            if (has_access(i)) i->slot = (uint8_t)numbers[i->slot];
        }
    }
}
