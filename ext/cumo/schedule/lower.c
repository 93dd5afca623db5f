#include "schedule/lower.h"

#include "base/overlap.h"

static int
add_access(cumo_lowered *l, cumo_binding binding)
{
    cumo_program *program = &l->program;
    const cumo_layout *layout = binding.layout;
    const cumo_storage *storage = binding.storage;
    int pattern = 0;
    while (pattern < program->pattern_count && !cumo_layouts_move_alike(l->patterns[pattern], layout)) pattern++;
    for (int i = 0; i < program->access_count; i++) {
        const cumo_access *known = &program->accesses[i];
        if (l->bindings[i].storage == storage && l->bindings[i].role == binding.role && known->pattern == pattern &&
            known->offset == layout->offset) {
            return i;
        }
    }
    if (pattern == CUMO_MAX_PATTERNS || program->access_count == CUMO_MAX_ACCESSES) {
        program->map.overflowed = true;
        return 0;
    }
    if (pattern == program->pattern_count) l->patterns[program->pattern_count++] = layout;
    l->bindings[program->access_count] = binding;
    program->accesses[program->access_count] =
        (cumo_access){.dtype = storage ? storage->dtype : CUMO_INT64,
                      .pattern = pattern,
                      .offset = layout->offset,
                      .whole = storage && layout->dense && layout->size == storage->count};
    return program->access_count++;
}

static void
note_node(cumo_lowered *l, const cumo_node *node)
{
    if (l->node_count < CUMO_FUSE_MAX_OPS) l->nodes[l->node_count++] = node;
}

static cumo_value_id emit_use(cumo_lowered *l, cumo_use *use);

static cumo_value_id
emit_operand(cumo_lowered *l, const cumo_use *use, int which)
{
    const cumo_node *node = use->item->node;
    const cumo_operand *operand = &node->operands[which];
    const cumo_edge *edge = &use->operands[which];
    cumo_dtype dtype = cumo_node_operand_dtype(node, which);
    cumo_code *code = &l->program.map;
    cumo_source_operand source = {use->item, which};
    if (operand->source == CUMO_FROM_SCALAR) {
        if (l->scalar_count < CUMO_MAX_SCALARS)
            l->scalars[l->scalar_count++] = (cumo_scalar_source){source, l->program.scalar_count};
        return cumo_emit_scalar(&l->program, code,
                                cumo_scalar_cast((cumo_scalar){operand->dtype, operand->value}, dtype));
    }
    if (edge->use && edge->use->operands) return cumo_emit_cast(code, emit_use(l, edge->use), dtype);
    int access = add_access(l, (cumo_binding){operand->storage, edge->layout, CUMO_READS, NULL, source});
    return cumo_emit_cast(
        code, operand->storage ? cumo_emit_load(code, access, operand->dtype) : cumo_emit_position(code, access),
        dtype);
}

/* Emits the node's op or function over its operands. */
static void
emit_map(cumo_lowered *l, const cumo_use *use, cumo_value_id *results)
{
    const cumo_node *node = use->item->node;
    cumo_code *code = &l->program.map;
    cumo_value_id operands[CUMO_FUNCTION_ARGUMENTS];
    for (int i = 0; i < cumo_node_inputs(node); i++) operands[i] = emit_operand(l, use, i);
    note_node(l, node);
    if (node->function) {
        cumo_emit_function(&l->program, code, node->function, operands, results);
    } else {
        cumo_operation operation = node->operation;
        results[0] =
            cumo_emit_cast(code, cumo_emit_op(code, operation.op, operation.dtype, operands), operation.result);
    }
}

static cumo_value_id
emit_use(cumo_lowered *l, cumo_use *use)
{
    if (use->value >= 0) return use->value;
    cumo_value_id results[CUMO_FUNCTION_RESULTS];
    emit_map(l, use, results);
    if (use->is_stored) {
        cumo_binding binding = {use->item->storage, use->layout, CUMO_FILLS, .item = use->item};
        cumo_emit_store(&l->program.map, add_access(l, binding), results[0]);
    }
    return use->value = results[0];
}

static void
emit_update(cumo_lowered *l, const cumo_use *use)
{
    const cumo_node *node = use->item->node;
    cumo_use *saved = use->operands[node->arity - 1].use;
    if (saved && saved->operands) emit_use(l, saved);
    cumo_value_id results[CUMO_FUNCTION_RESULTS];
    emit_map(l, use, results);
    cumo_storage *base = cumo_update_base(node)->storage;
    cumo_binding binding = {base && base->in_buffer ? base : node->storage, node->region, CUMO_UPDATES,
                            .item = use->item};
    cumo_emit_store(&l->program.map, add_access(l, binding), results[0]);
}

/* Its results are what the finish code yields from now on. */
static void
emit_reduction(cumo_lowered *l, const cumo_use *use)
{
    const cumo_node *node = use->item->node;
    const cumo_reducing *reducing = node->reducing;
    cumo_value_id values[CUMO_FUNCTION_RESULTS] = {0};
    l->program.order.element_size = (int)cumo_dtype_size(reducing->recipe.dtypes[0]);
    if (reducing->folding) {
        emit_map(l, use, values);
        cumo_folding_build(reducing->folding, &l->program, values, reducing->recipe.count);
        return;
    }
    for (int i = 0; i < node->arity; i++) values[i] = emit_operand(l, use, i);
    note_node(l, node);
    cumo_reduction_build(&reducing->recipe, &l->program, values);
}

static bool
emit_goal(cumo_call *call, cumo_lowered *l, cumo_use *use, cumo_goal *goal)
{
    const cumo_node *node = goal->node;
    cumo_code *code = node->reducing ? &l->program.finish : &l->program.map;
    cumo_value_id values[CUMO_FUNCTION_RESULTS] = {0};
    if (node->reducing) {
        emit_reduction(l, use);
        goal->result_count = code->yield_count;
        for (int i = 0; i < code->yield_count; i++) values[i] = code->yields[i];
    } else {
        emit_map(l, use, values);
        goal->result_count = node->function->result_count;
    }
    const cumo_layout *shape = node->reducing ? node->reducing->kept : node->shape;
    bool sends = cumo_goal_sends(goal);
    for (int i = 0; i < goal->result_count; i++) {
        goal->results[i] = cumo_storage_new(call, cumo_code_dtype(code, values[i]), shape->size);
        if (!goal->results[i]) return false;
        cumo_binding binding = {goal->results[i], shape, sends ? CUMO_SENDS : CUMO_FILLS, .item = NULL};
        cumo_emit_store(code, add_access(l, binding), values[i]);
    }
    return true;
}

bool
cumo_lower(cumo_plan *plan, int kernel, cumo_lowered *lowered)
{
    const cumo_kernel *own = lowered->kernel = plan->kernels[kernel];
    cumo_program *program = &lowered->program;
    cumo_program_start(program);
    lowered->node_count = lowered->scalar_count = 0;
    for (int i = own->output_count - 1; i >= 0; i--) {
        cumo_use *use = own->outputs[i];
        if (kernel == 0 && plan->goal) {
            if (!emit_goal(plan->call, lowered, use, plan->goal)) return false;
        } else if (own->reduces) {
            emit_reduction(lowered, use);
            cumo_binding binding = {use->item->storage, use->item->node->reducing->kept, CUMO_FILLS, .item = use->item};
            cumo_emit_store(&program->finish, add_access(lowered, binding),
                            program->finish.yields[program->finish.yield_count - 1]);
        } else if (own->updates) {
            emit_update(lowered, use);
        } else {
            emit_use(lowered, use);
        }
    }
    lowered->binding_count = program->access_count;
    return !cumo_program_overflowed(program) ||
           cumo_fail(plan->call, CUMO_ERROR_RUNTIME, "the expression is too large for one kernel");
}

void
cumo_forget_lowering(const cumo_plan *plan)
{
    for (const cumo_item *item = plan->items; item < plan->items + plan->item_count; item++) {
        for (cumo_use *use = item->uses; use; use = use->next) use->value = -1;
    }
    for (int i = 0; i < plan->kernel_count; i++) {
        for (int j = 0; j < plan->kernels[i]->output_count; j++) plan->kernels[i]->outputs[j]->value = -1;
    }
}
