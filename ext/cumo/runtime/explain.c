#include "runtime/explain.h"

static const char *
name_of_op(cumo_op op)
{
    if (op == CUMO_OP_CAST) return "cast";
    return cumo_ops[op].exposure == CUMO_EXPOSE_NOTHING ? cumo_ops[op].id : cumo_ops[op].method;
}

static const char *
name_of_node(const cumo_node *node)
{
#define REDUCTION_NAME(id, name, ...) #name,
    static const char *const reductions[] = {CUMO_EACH_REDUCTION(REDUCTION_NAME)};
    if (node->function) return "function";
    if (node->reducing) return reductions[node->reducing->recipe.reduction];
    if (cumo_node_is_constant(node)) return "fill";
    bool copies = node->operation.op == CUMO_OP_CAST && node->operands->dtype == node->operation.result;
    return copies ? "copy" : name_of_op(node->operation.op);
}

static void
add_fact(cumo_call *call, int place, cumo_fact fact)
{
    if (place == CUMO_TRACED) {
        cumo_tape_add_fact(call, fact, NULL);
    } else {
        cumo_flow_add(&call->flow, fact);
    }
}

static void
add_shape(cumo_call *call, int place, const cumo_layout *shape)
{
    for (int axis = 0; axis < shape->rank; axis++)
        add_fact(call, place, (cumo_fact){CUMO_FACT_EXTENT, .number = shape->axes[axis].extent});
}

static cumo_origin
line_of(const cumo_call *call, const cumo_node *node)
{
    cumo_origin origin = cumo_profiled_origin(node->origin, node->last_profile);
    return origin ? origin : call->origin;
}

/* A store without an item is the goal's, whose results the call hands over at once. */
static const char *
reason_for(const cumo_lowered *lowered, const cumo_binding *binding)
{
    if (!binding->item) return lowered->kernel->reduces ? "reduction" : "immediate";
    if (binding->item->node->reducing) return "reduction";
    return binding->role == CUMO_UPDATES ? "write" : cumo_flush_reason_names[binding->item->reason];
}

static void
add_stores(cumo_call *call, const cumo_lowered *lowered)
{
    for (int i = 0; i < lowered->binding_count; i++) {
        const cumo_binding *binding = &lowered->bindings[i];
        if (binding->role == CUMO_READS) continue;
        cumo_fact store = {CUMO_FACT_STORE,
                           .name = reason_for(lowered, binding),
                           .origin = binding->item ? line_of(call, binding->item->node) : call->origin,
                           .cause = call->origin,
                           .dtype = binding->storage->dtype,
                           .number = binding->layout->size};
        if (lowered->kernel->place == CUMO_TRACED) {
            cumo_tape_add_fact(call, store, lowered->program.accesses[i].data);
        } else {
            cumo_flow_store(&call->flow, &binding->storage->writer, store);
        }
    }
}

void
cumo_explain_kernels(const cumo_plan *plan, const cumo_lowered *phases, int count, int first_source)
{
    cumo_call *call = plan->call;
    int place = phases->kernel->place;
    if (cumo_is_explaining()) cumo_flow_take_sources(&call->flow, first_source);
    add_shape(call, place, phases->kernel->shape);
    for (const cumo_lowered *phase = phases; phase < phases + count; phase++) {
        for (int i = 0; i < phase->node_count; i++) {
            const cumo_node *node = phase->nodes[i];
            add_fact(call, place, (cumo_fact){CUMO_FACT_OP, .name = name_of_node(node), .origin = line_of(call, node)});
        }
        add_stores(call, phase);
    }
}

/* Planning may have dropped the store since it was traced. */
static bool
still_writes(const cumo_command *command, int slot)
{
    CUMO_EACH (reference, command->references) {
        if (reference->writes && reference->slot == slot) return true;
    }
    return false;
}

void
cumo_explain_command(cumo_call *call, const cumo_command *command, cumo_slot *slots)
{
    cumo_flow *flow = &call->flow;
    CUMO_EACH (reference, command->references) {
        cumo_launch_number writer = slots[reference->slot].writer;
        if (writer) cumo_flow_add(flow, (cumo_fact){CUMO_FACT_SOURCE, .number = writer});
    }
    CUMO_EACH (entry, command->facts) {
        if (entry->slot < 0) {
            cumo_flow_add(flow, entry->fact);
        } else if (still_writes(command, entry->slot)) {
            cumo_flow_store(flow, &slots[entry->slot].writer, entry->fact);
        }
    }
    flow->launched = 0;
}

void
cumo_explain_direct(cumo_call *call, cumo_op op, cumo_array *const *operands, const cumo_layout *shape,
                    cumo_storage *result)
{
    add_shape(call, CUMO_HOST, shape);
    cumo_flow_add(&call->flow, (cumo_fact){CUMO_FACT_OP, .name = name_of_op(op), .origin = call->origin});
    for (int i = 0; i < cumo_op_arity(op); i++) {
        const cumo_storage *storage = operands[i]->buffer ? operands[i]->buffer->storage : NULL;
        if (storage) cumo_flow_add(&call->flow, (cumo_fact){CUMO_FACT_SOURCE, .number = storage->writer});
    }
    cumo_storage_explain_write(call, result);
}
