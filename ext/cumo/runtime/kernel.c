#include "runtime/kernel.h"

#include "backend/backend.h"
#include "backend/profile.h"
#include "base/overlap.h"
#include "kernel/wordwise.h"
#include "memory/pin.h"
#include "runtime/flush.h"
#include "runtime/space.h"

typedef enum { READS, UPDATES, FILLS, SENDS } access_role;

typedef struct {
    cumo_call *call;
    cumo_node *root;
    uint64_t walk;
    cumo_program program;
    const cumo_layout *patterns[CUMO_MAX_PATTERNS];
    cumo_storage *storages[CUMO_MAX_ACCESSES];
    const cumo_layout *layouts[CUMO_MAX_ACCESSES];
    access_role roles[CUMO_MAX_ACCESSES];
    cumo_authors authors;
    bool folds;    /* By a user's code, of which nothing may be assumed. */
    char **source; /* May be NULL. */
} kernel;

#define NOT_EMITTED (-1)

/* Claims all that the expression reads, and counts how often the kernel itself uses each pending node. */
static bool
survey(kernel *k, cumo_node *node)
{
    for (int i = 0; i < node->arity; i++) {
        cumo_storage *storage = node->operands[i].storage;
        if (!storage || cumo_operand_repeats(node->operands, i)) continue;
        if (!cumo_call_claim(k->call, &storage->claim)) return false;
        cumo_node *operand = storage->node;
        if (!operand) continue;
        if (operand->walk != k->walk) {
            operand->walk = k->walk;
            operand->uses = 0;
            operand->value = NOT_EMITTED;
            if (!survey(k, operand)) return false;
        }
        operand->uses++;
    }
    return true;
}

static bool
start(kernel *k, cumo_call *call, cumo_node *root)
{
    k->call = call;
    k->root = root;
    k->authors.count = 0;
    k->folds = false;
    k->source = NULL;
    k->walk = cumo_node_start_walk();
    cumo_program_start(&k->program);
    return survey(k, root);
}

static int
add_access(kernel *k, cumo_storage *storage, const cumo_layout *layout, access_role role)
{
    cumo_program *program = &k->program;
    int pattern = 0;
    while (pattern < program->pattern_count && !cumo_layouts_move_alike(k->patterns[pattern], layout)) pattern++;
    for (int i = 0; i < program->access_count; i++) {
        const cumo_access *known = &program->accesses[i];
        if (k->storages[i] == storage && k->roles[i] == role && known->pattern == pattern &&
            known->offset == layout->offset) {
            return i;
        }
    }
    if (pattern == CUMO_MAX_PATTERNS || program->access_count == CUMO_MAX_ACCESSES) {
        program->map.overflowed = true;
        return 0;
    }
    if (pattern == program->pattern_count) k->patterns[program->pattern_count++] = layout;
    int access = program->access_count++;
    k->storages[access] = storage;
    k->layouts[access] = layout;
    k->roles[access] = role;
    program->accesses[access] = (cumo_access){.dtype = storage ? storage->dtype : CUMO_INT64,
                                              .pattern = pattern,
                                              .offset = layout->offset,
                                              .whole = storage && layout->dense && layout->size == storage->count};
    return access;
}

static bool
is_wanted_elsewhere(const cumo_node *node)
{
    return node->consumers > node->uses && !cumo_node_is_generator(node);
}

/* What was built before the profile opened is charged to the line that needs it. */
static void
note_author(kernel *k, const cumo_node *node)
{
    cumo_origin origin = cumo_node_origin(node);
    if (k->authors.count <= CUMO_FUSE_MAX_OPS)
        k->authors.origins[k->authors.count++] = origin ? origin : k->call->origin;
}

static cumo_value_id emit_node(kernel *k, const cumo_node *node);

static cumo_value_id
emit_operand(kernel *k, const cumo_operand *operand, cumo_dtype dtype)
{
    cumo_code *code = &k->program.map;
    cumo_node *node = cumo_operand_node(operand);
    cumo_value_id value;
    if (operand->source == CUMO_FROM_SCALAR) {
        value =
            cumo_emit_scalar(&k->program, code, cumo_scalar_cast((cumo_scalar){operand->dtype, operand->value}, dtype));
    } else if (operand->source == CUMO_FROM_POSITIONS) {
        value = cumo_emit_position(code, add_access(k, NULL, operand->layout, READS));
    } else if (!node) {
        value = cumo_emit_load(code, add_access(k, operand->storage, operand->layout, READS), operand->dtype);
    } else {
        if (node->value == NOT_EMITTED) {
            node->value = emit_node(k, node);
            if (is_wanted_elsewhere(node)) {
                node->reason = CUMO_FLUSH_SHARED;
                cumo_emit_store(code, add_access(k, node->storage, node->shape, FILLS), node->value);
            }
        }
        value = node->value;
    }
    return cumo_emit_cast(code, value, dtype);
}

static void
emit_call(kernel *k, const cumo_node *node, cumo_value_id *results)
{
    cumo_value_id arguments[CUMO_FUNCTION_ARGUMENTS];
    for (int i = 0; i < node->arity; i++)
        arguments[i] = emit_operand(k, &node->operands[i], cumo_function_argument(node->function, i));
    note_author(k, node);
    cumo_emit_function(&k->program, &k->program.map, node->function, arguments, results);
}

static cumo_value_id
emit_node(kernel *k, const cumo_node *node)
{
    if (node->function) {
        cumo_value_id results[CUMO_FUNCTION_RESULTS];
        emit_call(k, node, results);
        return results[0];
    }
    cumo_operation operation = node->operation;
    cumo_value_id operands[CUMO_MAX_ARITY] = {0};
    for (int i = 0; i < node->arity; i++) {
        operands[i] = emit_operand(k, &node->operands[i], cumo_op_operand(operation.op, operation.dtype, i));
    }
    cumo_code *code = &k->program.map;
    note_author(k, node);
    return cumo_emit_cast(code, cumo_emit_op(code, operation.op, operation.dtype, operands), operation.result);
}

static bool
bind_memory(kernel *k, int place)
{
    for (int i = 0; i < k->program.access_count; i++) {
        cumo_storage *storage = k->storages[i];
        if (!storage) continue;
        void *(*bind)(cumo_call *, cumo_storage *, int) = k->roles[i] == FILLS   ? cumo_storage_reserve
                                                          : k->roles[i] == SENDS ? cumo_storage_reserve_mailbox
                                                                                 : cumo_storage_read;
        k->program.accesses[i].data =
            storage->pin ? cumo_pin_read(k->call, storage, k->layouts[i], place) : bind(k->call, storage, place);
        if (!k->program.accesses[i].data) return false;
    }
    return true;
}

/* Stores were emitted operands first, so retiring a node frees only what has already been settled. */
static void
settle(kernel *k, int access_count, int place, bool ran)
{
    for (int i = 0; i < access_count; i++) {
        cumo_storage *storage = k->storages[i];
        if (k->roles[i] == READS || k->roles[i] == SENDS) continue;
        if (!ran) {
            cumo_storage_unreserve(storage);
            continue;
        }
        cumo_storage_wrote(storage, place);
        if (storage->node) cumo_node_retire(storage);
    }
}

static void
note_flushes(const kernel *k, int access_count)
{
    bool stores_root = false;
    for (int i = 0; i < access_count; i++) {
        const cumo_node *node = k->roles[i] == FILLS ? k->storages[i]->node : NULL;
        if (node) cumo_profile_note_flush(k->call, cumo_node_origin(node), node->reason);
        stores_root |= node && node == k->root;
    }
    for (int i = 0; i < k->root->arity && !stores_root; i++) {
        const cumo_node *node = cumo_operand_node(&k->root->operands[i]);
        if (!node || is_wanted_elsewhere(node) || cumo_operand_repeats(k->root->operands, i)) continue;
        cumo_profile_note_flush(k->call, cumo_node_origin(node),
                                cumo_program_reduces(&k->program) ? CUMO_FLUSH_REDUCED : CUMO_FLUSH_ASSIGNED);
    }
}

static bool
run(kernel *k, const cumo_layout *guide, cumo_axis_set reduced)
{
    if (cumo_program_overflowed(&k->program)) {
        return cumo_fail(k->call, CUMO_ERROR_RUNTIME, "the expression is too large for one kernel");
    }
    int place = k->root->place;
    int access_count = k->program.access_count;
    cumo_space space = {k->root->shape, guide, reduced, place, k->patterns};
    bool ran = cumo_space_lay_out(k->call, &space, &k->program) && bind_memory(k, place);
    if (ran) {
        /* A GPU writes nothing before its kernel is queued, so an interrupt may still end the compile. */
        bool updates = false;
        for (int i = 0; i < access_count; i++) updates |= k->roles[i] == UPDATES;
        k->call->is_committed |= updates && cumo_is_done_at_once(place);
        if (!k->folds) cumo_program_pack_bits(&k->program);
        k->call->authors = &k->authors;
        ran = cumo_backend_for_launch(place)->run(k->call, place, &k->program);
        k->call->authors = NULL;
        k->call->is_committed |= updates && ran;
    }
    if (ran && k->source) *k->source = cumo_cuda_listing(&k->program);
    if (ran && cumo_is_profiling()) note_flushes(k, access_count);
    settle(k, access_count, place, ran);
    return ran;
}

static bool
compute_into(cumo_call *call, cumo_node *node, cumo_storage *target, const cumo_layout *layout, access_role role)
{
    kernel k;
    if (!start(&k, call, node)) return false;
    cumo_value_id value = emit_node(&k, node);
    cumo_emit_store(&k.program.map, add_access(&k, target, layout, role), value);
    return run(&k, layout, 0);
}

/* One call may compute unrelated nodes, and the next must not depend on what this one read. */
bool
cumo_kernel_evaluate(cumo_call *call, cumo_node *node)
{
    cumo_launch_set earlier = call->depends_on;
    bool ran = compute_into(call, node, node->storage, node->shape, FILLS);
    call->depends_on = earlier;
    return ran;
}

bool
cumo_kernel_write(cumo_call *call, cumo_node *node, cumo_storage *target, const cumo_layout *layout)
{
    return compute_into(call, node, target, layout, target->host_current || target->device_current ? UPDATES : FILLS);
}

static cumo_storage *
store_result(kernel *k, cumo_code *code, cumo_value_id value, const cumo_layout *shape, access_role role)
{
    cumo_storage *result = cumo_storage_new(k->call, cumo_code_dtype(code, value), shape->size);
    if (result) cumo_emit_store(code, add_access(k, result, shape, role), value);
    return result;
}

bool
cumo_kernel_apply(cumo_call *call, cumo_node *node, cumo_storage **results, char **source)
{
    kernel k;
    cumo_value_id values[CUMO_FUNCTION_RESULTS];
    if (!start(&k, call, node)) return false;
    k.source = source;
    emit_call(&k, node, values);
    for (int i = 0; i < node->function->result_count; i++) {
        results[i] = store_result(&k, &k.program.map, values[i], node->shape, FILLS);
        if (!results[i]) return false;
    }
    return run(&k, node->shape, 0);
}

static cumo_node *
find_shared_bits(const cumo_node *node)
{
    for (int i = 0; i < node->arity; i++) {
        cumo_node *operand = cumo_operand_node(&node->operands[i]);
        if (!operand || operand->value != NOT_EMITTED) continue;
        operand->value = 0;
        if (operand->storage->dtype == CUMO_BIT && is_wanted_elsewhere(operand)) return operand;
        cumo_node *found = find_shared_bits(operand);
        if (found) return found;
    }
    return NULL;
}

/* A reduction's threads are not neighbours in a word, so the Bit operands that need storing get their own kernel. */
static bool
start_reduction(kernel *k, cumo_call *call, cumo_node *node)
{
    for (;;) {
        if (!start(k, call, node)) return false;
        cumo_node *bits = find_shared_bits(node);
        if (!bits) return start(k, call, node);
        if (!cumo_flush(call, bits->storage, CUMO_FLUSH_SHARED)) return false;
    }
}

static void
emit_reduction(kernel *k, const cumo_node *node, const cumo_kernel_reduction *reduction)
{
    int64_t count = node->shape->size / reduction->kept->size;
    if (reduction->folding) {
        cumo_value_id totals[CUMO_FUNCTION_RESULTS];
        emit_call(k, node, totals);
        cumo_folding_build(reduction->folding, &k->program, totals, count);
        k->folds = true;
        return;
    }
    cumo_reduction_input input = {.program = &k->program,
                                  .dtype = reduction->operand_dtypes[0],
                                  .nan = reduction->nan,
                                  .gives_number = reduction->gives_number,
                                  .guards_squares = reduction->guards_squares,
                                  .count = count};
    input.x = emit_operand(k, &node->operands[0], input.dtype);
    if (node->arity > 1) input.y = emit_operand(k, &node->operands[1], reduction->operand_dtypes[1]);
    cumo_reduction_build(reduction->reduction, &input);
    note_author(k, node);
}

bool
cumo_kernel_reduce(cumo_call *call, cumo_node *node, cumo_kernel_reduction *reduction)
{
    kernel k;
    if (!start_reduction(&k, call, node)) return false;
    k.source = reduction->source;
    emit_reduction(&k, node, reduction);
    k.program.order.element_size = (int)cumo_dtype_size(reduction->operand_dtypes[0]);

    cumo_code *finish = &k.program.finish;
    bool sends = reduction->is_awaited && node->place != CUMO_HOST && finish->yield_count == 1;
    reduction->result_count = finish->yield_count;
    for (int i = 0; i < finish->yield_count; i++) {
        reduction->results[i] = store_result(&k, finish, finish->yields[i], reduction->kept, sends ? SENDS : FILLS);
        if (!reduction->results[i]) return false;
    }
    return run(&k, reduction->guide, reduction->axes) &&
           (!sends || cumo_storage_receive(call, reduction->results[0], node->place));
}
