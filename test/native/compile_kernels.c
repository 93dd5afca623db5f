/* Generates a kernel for every op, cast and reduction on every dtype, and for every way of
 * moving data, and compiles each with NVRTC. Needs no GPU.
 *
 *   compile_kernels ARCHITECTURE [SHARD SHARDS] */
#include <stdio.h>
#include <stdlib.h>

#include "backend/cuda/kernels/codegen.h"
#include "backend/cuda/kernels/compiler.h"
#include "backend/cuda/kernels/product_plan.h"
#include "kernel/reduction.h"

#define MULTIPROCESSORS 132
#define SIDE 4096

typedef enum { DENSE, BROADCAST, TRANSPOSED, INDEXED, HUGE, LAYOUT_COUNT } operand_layout;

static int architecture, shard, shards = 1;
static int seen, passed, failed;
static _Alignas(16) int64_t memory[2]; /* Only its address matters. */

static void
compile_source(const char *source, const char *what, cumo_dtype dtype)
{
    cumo_error error = {0};
    cumo_blob cubin = cumo_compile(&(cumo_cuda_source){.text = source}, architecture, &error);
    if (!cubin.bytes) printf("%s on %s: %s\n", what, cumo_dtypes[dtype].name, error.message);
    *(cubin.bytes ? &passed : &failed) += 1;
    free(cubin.bytes);
}

static void
compile_phases(const cumo_phases *phases, const char *what, cumo_dtype dtype)
{
    if (seen++ % shards != shard) return;
    cumo_launch_plan plans[CUMO_MOST_PHASES];
    if (cumo_plan_phases(plans, phases, 0, MULTIPROCESSORS) != phases->count) {
        printf("%s on %s: they are not one kernel\n", what, cumo_dtypes[dtype].name);
        failed++;
        return;
    }
    char *source = cumo_generate_source(plans, phases->count);
    compile_source(source, what, dtype);
    free(source);
}

static void
compile(const cumo_program *program, const char *what, cumo_dtype dtype)
{
    compile_phases(&(cumo_phases){1, SIDE, {program}}, what, dtype);
}

/* A square space. Pattern 0 is dense, pattern 1 has the given layout, and pattern 2 follows the first axis alone. */
static void
start(cumo_program *program, operand_layout layout)
{
    int64_t side = layout == HUGE ? SIDE * SIDE : SIDE;
    cumo_program_start(program);
    program->rank = program->kept_rank = 2;
    program->extents[0] = program->extents[1] = side;
    program->size = program->reach = side * side;
    program->pattern_count = 3;
    program->patterns[0][0] = program->patterns[1][0] = (cumo_step){.stride = side};
    program->patterns[0][1] = program->patterns[1][1] = program->patterns[2][0] = (cumo_step){.stride = 1};
    program->patterns[2][1] = (cumo_step){.stride = 0};
    if (layout == BROADCAST) program->patterns[1][1].stride = 0;
    if (layout == INDEXED) program->patterns[1][1].table = memory;
    if (layout == TRANSPOSED) {
        program->patterns[1][0].stride = 1;
        program->patterns[1][1].stride = side;
    }
}

static int
add_access(cumo_program *program, cumo_dtype dtype, int pattern)
{
    program->accesses[program->access_count] =
        (cumo_access){.dtype = dtype, .pattern = pattern, .data = memory, .whole = true};
    return program->access_count++;
}

static cumo_value_id
load(cumo_program *program, cumo_dtype dtype)
{
    return cumo_emit_load(&program->map, add_access(program, dtype, 1), dtype);
}

static void
store(cumo_program *program, cumo_code *code, cumo_value_id value, int pattern)
{
    cumo_emit_store(code, add_access(program, cumo_code_dtype(code, value), pattern), value);
}

static void
compile_op(cumo_op op, cumo_dtype dtype)
{
    cumo_program program;
    cumo_value_id operands[CUMO_MAX_ARITY];
    start(&program, DENSE);
    for (int i = 0; i < cumo_op_arity(op); i++) operands[i] = load(&program, cumo_op_operand(op, dtype, i));
    store(&program, &program.map, cumo_emit_op(&program.map, op, dtype, operands), 0);
    compile(&program, cumo_ops[op].id, dtype);
}

static void
compile_casts(cumo_dtype dtype, operand_layout layout)
{
    cumo_program program;
    start(&program, layout);
    cumo_value_id value = load(&program, dtype);
    if (layout == DENSE) {
        for (int target = 0; target < CUMO_DTYPE_COUNT; target++)
            store(&program, &program.map, cumo_emit_cast(&program.map, value, target), 0);
    } else {
        store(&program, &program.map, value, layout == INDEXED ? 1 : 0);
    }
    compile(&program, "a cast or copy", dtype);
}

static void
build_reduction(cumo_program *program, cumo_reduction reduction, cumo_dtype dtype, bool by_columns,
                operand_layout layout)
{
    start(program, layout);
    program->kept_rank = 1;
    program->order.kept_size = program->extents[0];
    program->order.inner_kept = by_columns ? program->extents[0] : 1;
    program->order.inner_stride = 1;
    program->order.element_size = (int)cumo_dtype_size(dtype);

    cumo_recipe recipe = {.reduction = reduction, .dtypes = {dtype}, .nan = by_columns, .count = SIDE};
    recipe.guards_range = cumo_dtype_part(dtype) == CUMO_DFLOAT;
    cumo_value_id operands[2] = {load(program, dtype)};
    if (reduction == CUMO_REDUCE_ARGMIN || reduction == CUMO_REDUCE_ARGMAX) {
        int access = add_access(program, CUMO_INT64, 0);
        program->accesses[access].data = NULL;
        operands[1] = cumo_emit_position(&program->map, access);
    } else if (cumo_reduction_operands(reduction) == 2) {
        operands[1] = load(program, dtype);
    }
    cumo_reduction_build(&recipe, program, operands);
    for (int i = 0; i < program->finish.yield_count; i++)
        store(program, &program->finish, program->finish.yields[i], 2);
}

static void
compile_reduction(cumo_reduction reduction, cumo_dtype dtype, bool by_columns, operand_layout layout)
{
    cumo_program program;
    build_reduction(&program, reduction, dtype, by_columns, layout);
    compile(&program, "a reduction", dtype);
}

static void
compile_stencil(cumo_dtype dtype)
{
    cumo_program program;
    start(&program, DENSE);
    for (int row = 0; row < 3; row++) {
        cumo_value_id value = load(&program, dtype);
        program.accesses[program.access_count - 1].offset = row * SIDE;
        store(&program, &program.map, value, 0);
    }
    compile(&program, "a stencil", dtype);
}

/* The sum of each product of a row of one operand and a row of the other. */
static void
compile_pairs(cumo_dtype dtype)
{
    cumo_program program;
    build_reduction(&program, CUMO_REDUCE_MULSUM, dtype, false, DENSE);
    program.rank = 3;
    program.kept_rank = 2;
    program.extents[2] = SIDE;
    program.size *= SIDE;
    program.order.kept_size *= SIDE;
    const int64_t strides[3][3] = {{SIDE, 0, 1}, {0, SIDE, 1}, {SIDE, 1, 0}};
    for (int i = 0; i < 9; i++) program.patterns[i / 3][i % 3] = (cumo_step){.stride = strides[i / 3][i % 3]};
    program.accesses[0].pattern = 0;
    compile(&program, "pairs of rows", dtype);
}

static void
compile_rows(cumo_dtype dtype)
{
    cumo_program sum;
    cumo_program copy;
    build_reduction(&sum, CUMO_REDUCE_SUM, dtype, false, DENSE);
    start(&copy, BROADCAST);
    store(&copy, &copy.map, load(&copy, dtype), 0);
    compile_phases(&(cumo_phases){4, SIDE, {&sum, &copy, &sum, &copy}}, "phases", dtype);
}

static void
compile_product(cumo_dtype dtype)
{
    if (architecture >= CUMO_PRODUCT_ARCHITECTURE && seen++ % shards == shard)
        compile_source(cumo_product_source(dtype), "a product", dtype);
}

int
main(int argc, char **argv)
{
    cumo_error error = {0};
    architecture = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (argc > 3) {
        shard = (int)strtol(argv[2], NULL, 10);
        shards = (int)strtol(argv[3], NULL, 10);
    }
    if (!cumo_compiler_start(INT32_MAX, &error)) return puts(error.message), 1;

    for (int dtype = 0; dtype < CUMO_DTYPE_COUNT; dtype++) {
        for (int op = 0; op < CUMO_OP_COUNT; op++) {
            if (cumo_op_supports(op, dtype)) compile_op(op, dtype);
        }
        for (int layout = 0; layout < LAYOUT_COUNT; layout++) compile_casts(dtype, layout);
        if (dtype != CUMO_BIT) compile_rows(dtype);
        if (dtype != CUMO_BIT) compile_pairs(dtype);
        compile_stencil(dtype);
        for (int reduction = 0; reduction < CUMO_REDUCTION_COUNT; reduction++) {
            if (!cumo_reduction_supports(reduction, dtype)) continue;
            compile_reduction(reduction, dtype, false, DENSE);
            compile_reduction(reduction, dtype, true, reduction % LAYOUT_COUNT);
        }
    }
    compile_product(CUMO_SFLOAT);
    compile_product(CUMO_DFLOAT);
    printf("%d kernels compiled, %d did not\n", passed, failed);
    return failed > 0 || passed == 0;
}
