#include "backend/cuda/kernels/codegen.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/backend.h"

#define TYPICAL_MULTIPROCESSORS 132

typedef struct {
    FILE *out;
    const cumo_kernel_form *form;
    const cumo_program *program;
} writer;

#define SAY(w, ...) fprintf((w)->out, __VA_ARGS__)
#define EACH_INSTRUCTION(code, i) \
    for (const cumo_instruction *(i) = (code)->instructions; (i) < (code)->instructions + (code)->length; (i)++)

static const char *const kind_names[CUMO_KIND_COUNT] = {"BIT", "SIGNED", "UNSIGNED", "FLOAT", "COMPLEX"};

static const char *
token(int dtype)
{
    return cumo_dtypes[dtype].token;
}

/* See device/integers.cuh. */
static bool
needs_settling(int dtype)
{
    return cumo_dtype_is_integer(dtype) && cumo_dtype_size(dtype) <= 4;
}

/* The token of the type in which a kernel holds values of the dtype. */
static const char *
held_as(int dtype)
{
    return token(needs_settling(dtype) && dtype != CUMO_UINT32 ? CUMO_INT32 : dtype);
}

/* These only pass on or flip bits of what is already settled, so the optimiser has no negation to lose. */
static bool
is_settled(const cumo_code *code, const cumo_instruction *i)
{
    bool is_position = i->op == CUMO_OP_CAST && code->instructions[i->operands[0]].op == CUMO_OP_POSITION;
    bool is_plain = is_position || i->op == CUMO_OP_SELECT || i->op == CUMO_OP_TO_KEY || i->op == CUMO_OP_ARGUMENT;
    return !needs_settling(i->result) || (is_plain && cumo_dtype_size(i->result) == 4);
}

static int
scalar_word(const cumo_kernel_form *form, int slot)
{
    int word = 0;
    for (int i = 0; i < slot; i++) word += cumo_scalar_words(form->scalar_dtypes[i]);
    return word;
}

static void
write_table(const writer *w, const char *name, const int8_t *entries)
{
    SAY(w, "__device__ constexpr int %s(int access) { return ", name);
    for (int access = 0; access < w->form->access_count; access++) {
        if (entries[access]) SAY(w, "access == %d ? %d : ", access, entries[access]);
    }
    SAY(w, "0; }\n");
}

static void
write_constants(const writer *w)
{
    const cumo_kernel_form *f = w->form;
    int tables = 0;
    SAY(w, "using Index = cumo_uint%d;\nusing Position = cumo_int%d;\n", f->wide ? 64 : 32, f->wide ? 64 : 32);
    SAY(w, "__device__ constexpr int table_of(int pattern, int axis)\n{\n");
    for (int pattern = 0; pattern < f->pattern_count; pattern++) {
        for (int axis = 0; axis < f->rank; axis++) {
            if (f->tables[pattern] >> axis & 1)
                SAY(w, "    if (pattern == %d && axis == %d) return %d;\n", pattern, axis, tables++);
        }
    }
    SAY(w, "    return -1;\n}\n");
    write_table(w, "phase_of", (const int8_t *)f->phases);
    write_table(w, "base_of", (const int8_t *)f->bases);
    write_table(w, "shift_of", f->shifts);
    SAY(w, "constexpr int RANK = %d, KEPT_RANK = %d, VECTOR_AXIS = %d, DENSE_PATTERNS = %d;\n", f->rank, f->kept_rank,
        f->vector_axis, f->dense);
    SAY(w, "constexpr int ROW_AXIS = %d, COLUMN_AXIS = %d, TILE_ROWS = %d, TILE_COLUMNS = %d;\n", f->row_axis,
        f->column_axis, f->tile_rows, f->tile_columns);
    SAY(w, "constexpr int PATTERNS = %d, ACCESSES = %d, TABLES = %d, SCALAR_WORDS = %d;\n", f->pattern_count,
        f->access_count, tables, scalar_word(f, f->scalar_count));
    SAY(w, "constexpr int BAND = %d, BAND_AXIS = %d, FIXED_PATTERNS = %d;\n", f->band, f->band_axis, f->fixed);
    SAY(w, "constexpr int JOINT_PATTERNS = %d;\n", f->joint);
    SAY(w, "constexpr int WIDTH = %d, UNROLL = %d, RUN = %d, HEAD = %d;\n", f->width, f->unroll, f->run, f->head);
    SAY(w, "constexpr bool BY_COLUMNS = %d, STRADDLES = %d, IS_PHASE = %d;\n\n", f->strategy == CUMO_BY_COLUMNS,
        f->straddles, f->is_phase);
}

static void
write_access_list(const writer *w, const char *name, const cumo_code *code, bool stores)
{
    static const char *const moves[] = {"EACH",  "VECTOR", "SHIFTED", "REVERSED", "UNIFORM",
                                        "TILED", "PACKED", "PASSED",  "SHARED"};
    SAY(w, "#undef %s\n#define %s(X)", name, name);
    EACH_INSTRUCTION (code, i) {
        if (stores ? i->op != CUMO_OP_STORE : i->op != CUMO_OP_LOAD && i->op != CUMO_OP_POSITION) continue;
        const char *kind = i->op == CUMO_OP_POSITION ? "Positions" : i->dtype == CUMO_BIT ? "Bits" : "Elements";
        SAY(w, " X(%d, %s, cumo_%s, %d, CUMO_MOVE_%s)", i->slot, kind, token(i->dtype), w->form->patterns[i->slot],
            moves[w->form->moves[i->slot]]);
    }
    SAY(w, "\n");
}

static void
write_op(const writer *w, cumo_op op, cumo_dtype dtype)
{
    const cumo_op_info *info = &cumo_ops[op];
    SAY(w, "CUMO_FORMULA cumo_%s %s_%s(", held_as(cumo_op_result(op, dtype)), info->id, token(dtype));
    for (int i = 0; i < info->arity; i++)
        SAY(w, "%scumo_%s %c", i ? ", " : "", held_as(cumo_op_operand(op, dtype, i)), "xyzw"[i]);
    SAY(w, ") { return %s; }\n", info->formulas[cumo_dtype_kind(dtype)]);
}

/* Includes the formulas of each dtype in use, and defines the ops in use with them. */
static void
write_formulas(const writer *w, const cumo_op_set *used)
{
    static const char *const files[CUMO_KIND_COUNT] = {"bit", "integer", "integer", "float", "complex"};
    bool dtypes[CUMO_DTYPE_COUNT] = {false};
    for (int dtype = 0; dtype < CUMO_DTYPE_COUNT; dtype++) {
        if (memchr(used->has[dtype], true, sizeof used->has[dtype]))
            dtypes[dtype] = dtypes[cumo_dtype_part(dtype)] = true;
    }
    for (int dtype = 0; dtype < CUMO_DTYPE_COUNT; dtype++) {
        if (!dtypes[dtype]) continue;
        const char *file = cumo_dtype_is_half(dtype) ? "half" : files[cumo_dtype_kind(dtype)];
        SAY(w, "#define CUMO_DTYPE %s\n#include \"kernel/formulas/%s.h\"\n", token(dtype), file);
        for (int op = 0; op < CUMO_OP_COUNT; op++) {
            if (used->has[dtype][op]) write_op(w, op, dtype);
        }
        SAY(w, "#undef CUMO_DTYPE\n\n");
    }
}

static void
note_ops(const cumo_code *code, cumo_op_set *used)
{
    EACH_INSTRUCTION (code, i) {
        if (i->op <= CUMO_OP_CAST) used->has[i->op == CUMO_OP_CAST ? i->result : i->dtype][i->op] = true;
        if (i->op == CUMO_OP_CAST && cumo_dtype_is_half(i->dtype)) used->has[i->dtype][i->op] = true;
    }
}

static void
write_scalar(const writer *w, int slot)
{
    SAY(w, "scalar_at<cumo_%s>(p, %d)", token(w->form->scalar_dtypes[slot]), scalar_word(w->form, slot));
}

static void
write_cast(const writer *w, const cumo_instruction *i)
{
    if (cumo_dtype_is_half(i->dtype)) {
        SAY(w, "cumo_widen_%s(v%d)", token(i->dtype), i->operands[0]);
    } else if (cumo_dtype_is_half(i->result) && i->dtype == CUMO_SFLOAT) {
        SAY(w, "cumo_narrow_%s(v%d)", token(i->result), i->operands[0]);
    } else {
        SAY(w, "CUMO_CAST(%s, %s, v%d)", token(i->result), kind_names[cumo_dtype_kind(i->dtype)], i->operands[0]);
    }
}

static void
write_value(const writer *w, const cumo_instruction *i)
{
    switch (i->op) {
    case CUMO_OP_LOAD:
    case CUMO_OP_POSITION: SAY(w, "values.a%d.lanes[lane]", i->slot); break;
    case CUMO_OP_SCALAR: write_scalar(w, i->slot); break;
    case CUMO_OP_ARGUMENT:
        SAY(w, "%s.t%d", i->slot < CUMO_MAX_ACCUMULATORS ? "first" : "second", i->slot % CUMO_MAX_ACCUMULATORS);
        break;
    case CUMO_OP_CAST: write_cast(w, i); break;
    default:
        SAY(w, "%s_%s(", cumo_ops[i->op].id, token(i->dtype));
        for (int j = 0; j < cumo_op_arity(i->op); j++) SAY(w, "%sv%d", j ? ", " : "", i->operands[j]);
        SAY(w, ")");
    }
}

/* False if the instruction is no statement, but a value. */
static bool
write_statement(const writer *w, const cumo_code *code, const cumo_instruction *i)
{
    const uint8_t *x = i->operands;
    switch (i->op) {
    case CUMO_OP_STORE: SAY(w, "    values.a%d.lanes[lane] = v%d;\n", i->slot, x[0]); return true;
    case CUMO_OP_VARIABLE:
        SAY(w, "    cumo_%s v%d = v%d;\n", held_as(i->result), (int)(i - code->instructions), x[0]);
        return true;
    case CUMO_OP_LOOP: SAY(w, "    do {\n"); return true;
    case CUMO_OP_ASSIGN: SAY(w, "    v%d = v%d;\n", x[0], x[1]); return true;
    case CUMO_OP_REPEAT: SAY(w, "    } while (v%d);\n", x[0]); return true;
    default: return false;
    }
}

static void
write_function(const writer *w, const char *signature, const cumo_code *code, bool returns_total)
{
    SAY(w, "%s\n{\n", signature);
    EACH_INSTRUCTION (code, i) {
        if (write_statement(w, code, i)) continue;
        SAY(w, "    const cumo_%s v%d = ", held_as(i->result), (int)(i - code->instructions));
        if (!is_settled(code, i)) SAY(w, "settle_%s(p, ", token(i->result));
        write_value(w, i);
        SAY(w, "%s;\n", is_settled(code, i) ? "" : ")");
    }
    if (returns_total) {
        SAY(w, "    return {");
        for (int i = 0; i < code->yield_count; i++) SAY(w, "%sv%d", i ? ", " : "", code->yields[i]);
        SAY(w, "};\n");
    }
    SAY(w, "}\n\n");
}

static void
write_reduction(const writer *w)
{
    const cumo_kernel_form *form = w->form;
    SAY(w, "struct alignas(8) Total {\n");
    for (int i = 0; i < form->yield_count; i++)
        SAY(w, "    cumo_%s t%d;\n", held_as(form->scalar_dtypes[form->identities[i]]), i);
    SAY(w, "};\n\n__device__ inline Total identity(const Parameters &p)\n{\n    return {");
    for (int i = 0; i < form->yield_count; i++) {
        SAY(w, "%s", i ? ", " : "");
        write_scalar(w, form->identities[i]);
    }
    SAY(w, "};\n}\n\n");
    write_function(
        w, "template <int Width> __device__ inline Total map(const Parameters &p, Values<Width> &values, int lane)",
        &w->program->map, true);
    write_function(w, "__device__ inline Total combine(const Parameters &p, Total first, Total second)",
                   &w->program->combine, true);
    write_function(w,
                   "template <int Width> __device__ inline void finish(const Parameters &p, Total first, Values<Width> "
                   "&values, int lane)",
                   &w->program->finish, false);
}

static char *
finish_text(const writer *w, char **text)
{
    bool failed = ferror(w->out);
    if (fclose(w->out) == 0 && !failed) return *text;
    free(*text);
    return NULL;
}

/* Ends in a function `run`, of the phase's own Parameters. */
static void
write_phase(const writer *w)
{
    static const char *const skeletons[] = {"elementwise", "tiled",           "reduction",
                                            "reduction",   "short_reduction", "stencil"};
    static const char *const parts[] = {"addressing", "access", "integers"};
    const cumo_program *program = w->program;
    write_constants(w);
    write_access_list(w, "CUMO_LOADS", &program->map, false);
    write_access_list(w, "CUMO_STORES", &program->map, true);
    write_access_list(w, "CUMO_RESULTS", &program->finish, true);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        SAY(w, "#include \"backend/cuda/kernels/device/%s.cuh\"\n", parts[i]);
    if (w->form->yield_count > 0) {
        write_reduction(w);
    } else {
        write_function(
            w, "template <int Width> __device__ inline void map(const Parameters &p, Values<Width> &values, int lane)",
            &program->map, false);
    }
    SAY(w, "#include \"backend/cuda/kernels/device/%s.cuh\"\n", skeletons[w->form->strategy]);
}

static void
write_entry(const writer *w, int phases)
{
    SAY(w, "extern \"C\" __global__ void __launch_bounds__(CUMO_BLOCK_THREADS) cumo_kernel(");
    for (int i = 0; i < phases; i++) SAY(w, "%sconst phase%d::Parameters p%d", i ? ", " : "", i, i);
    SAY(w, ")\n{\n    await_earlier_kernels();\n");
    for (int i = 0; i < phases; i++) SAY(w, "%s    phase%d::run(p%d);\n", i ? "    __syncthreads();\n" : "", i, i);
    SAY(w, "}\n");
}

char *
cumo_generate_source(const cumo_launch_plan *plans, int count)
{
    char *text = NULL;
    size_t length;
    writer w = {.out = open_memstream(&text, &length)};
    if (!w.out) return NULL;

    SAY(&w, "#include \"backend/cuda/kernels/device/parameters.h\"\n#include \"kernel/formulas/philox.h\"\n\n");
    cumo_op_set used = {{{false}}};
    for (int i = 0; i < count; i++) {
        note_ops(&plans[i].program->map, &used);
        note_ops(&plans[i].program->combine, &used);
        note_ops(&plans[i].program->finish, &used);
    }
    write_formulas(&w, &used);
    for (int i = 0; i < count; i++) {
        SAY(&w, "namespace phase%d {\n", i);
        write_phase(&(writer){w.out, &plans[i].form, plans[i].program});
        SAY(&w, "}\n\n");
    }
    write_entry(&w, count);
    return finish_text(&w, &text);
}

char *
cumo_cuda_listing(const cumo_program *program)
{
    cumo_launch_plan plan;
    cumo_plan_program(&plan, program, TYPICAL_MULTIPROCESSORS);
    return cumo_generate_source(&plan, 1);
}

char *
cumo_cuda_formulas(const cumo_op_set *used)
{
    char *text = NULL;
    size_t length;
    writer w = {.out = open_memstream(&text, &length)};
    if (!w.out) return NULL;
    write_formulas(&w, used);
    return finish_text(&w, &text);
}
