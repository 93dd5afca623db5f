#include "runtime/direct.h"

#include "backend/backend.h"
#include "base/thresholds.h"
#include "runtime/explain.h"

bool
cumo_is_direct(cumo_array *const *operands, int arity, const cumo_layout *shape)
{
    bool reads_array = false;
    cumo_scalar constant;
    if (shape->size > CUMO_DIRECT_ELEMENTS || !cumo_is_small(shape->size)) return false;
    for (int i = 0; i < arity; i++) {
        const cumo_array *operand = operands[i];
        if (!operand || operand->source == CUMO_FROM_POSITIONS) return false;
        const cumo_storage *storage = operand->buffer ? operand->buffer->storage : NULL;
        if (storage && storage->host_current) {
            if (!operand->layout->dense || operand->layout->size != shape->size) return false;
            reads_array = true;
        } else if (!cumo_array_constant(operand, &constant)) {
            return false;
        }
    }
    return reads_array;
}

static int
add_access(cumo_program *program, const cumo_storage *storage, int64_t offset)
{
    program->accesses[program->access_count] = (cumo_access){.dtype = storage->dtype,
                                                             .data = storage->host,
                                                             .offset = offset,
                                                             .whole = offset == 0 && storage->count == program->size};
    program->reach = offset + program->size > program->reach ? offset + program->size : program->reach;
    return program->access_count++;
}

static bool
emit_operand(cumo_call *call, cumo_program *program, const cumo_array *operand, cumo_dtype dtype, cumo_value_id *value)
{
    cumo_scalar constant;
    cumo_storage *storage = operand->buffer ? operand->buffer->storage : NULL;
    if (storage && !(cumo_call_claim(call, &operand->buffer->claim) && cumo_call_claim(call, &storage->claim)))
        return false;
    if (storage && storage->host_current) {
        *value = cumo_emit_load(&program->map, add_access(program, storage, operand->layout->offset), operand->dtype);
        return true;
    }
    if (storage) cumo_node_consume(storage->node);
    cumo_array_constant(operand, &constant);
    *value = cumo_emit_scalar(program, &program->map, cumo_scalar_cast(constant, dtype));
    return true;
}

CUMO_APART cumo_storage *
cumo_compute_directly(cumo_call *call, cumo_operation operation, cumo_array *const *operands, const cumo_layout *shape)
{
    cumo_program program;
    cumo_program_start_run(&program, shape->size);
    cumo_value_id values[CUMO_MAX_ARITY] = {0};
    for (int i = 0; i < cumo_op_arity(operation.op); i++) {
        if (!emit_operand(call, &program, operands[i], cumo_op_operand(operation.op, operation.dtype, i), &values[i]))
            return NULL;
    }
    cumo_storage *result = cumo_storage_new(call, operation.result, shape->size);
    if (!result || !cumo_storage_reserve(call, result, CUMO_HOST)) return NULL;
    cumo_value_id value = cumo_emit_op(&program.map, operation.op, operation.dtype, values);
    cumo_emit_store(&program.map, add_access(&program, result, 0),
                    cumo_emit_cast(&program.map, value, operation.result));
    if (!cumo_backend_for_launch(CUMO_HOST)->run(call, CUMO_HOST, &program)) return NULL;
    if (cumo_is_explaining()) cumo_explain_direct(call, operation.op, operands, shape, result);
    result->host_current = true;
    return result;
}

bool
cumo_is_direct_fill(const cumo_node *node)
{
    return node->place == CUMO_HOST && node->storage->count <= CUMO_DIRECT_ELEMENTS && cumo_node_is_constant(node);
}

bool
cumo_fill_directly(cumo_call *call, cumo_node *node)
{
    cumo_storage *storage = node->storage;
    cumo_program program;
    cumo_program_start_run(&program, storage->count);
    if (!cumo_storage_reserve(call, storage, CUMO_HOST)) return false;
    cumo_value_id value = cumo_emit_scalar(&program, &program.map, cumo_node_constant(node));
    cumo_emit_store(&program.map, add_access(&program, storage, 0), value);
    if (!cumo_backend_for_launch(CUMO_HOST)->run(call, CUMO_HOST, &program)) return false;
    cumo_storage_wrote(storage, CUMO_HOST);
    cumo_node_retire(storage);
    return true;
}
