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
write_table(const writer *w, const char *name, const void *table, int count)
{
    const int8_t *entries = table;
    SAY(w, "__device__ constexpr int %s(int i) { return ", name);
    for (int i = 0; i < count; i++) {
        if (entries[i]) SAY(w, "i == %d ? %d : ", i, entries[i]);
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
    write_table(w, "phase_of", f->phases, f->access_count);
    write_table(w, "base_of", f->bases, f->access_count);
    write_table(w, "shift_of", f->shifts, f->access_count);
    write_table(w, "column_shift_of", f->column_shifts, f->access_count);
    write_table(w, "zero_strides", f->zero_strides, f->pattern_count);
    write_table(w, "unit_strides", f->unit_strides, f->pattern_count);
    SAY(w, "constexpr int RANK = %d, KEPT_RANK = %d, VECTOR_AXIS = %d, DENSE_PATTERNS = %d;\n", f->rank, f->kept_rank,
        f->vector_axis, f->dense);
    SAY(w, "constexpr int ROW_AXIS = %d, COLUMN_AXIS = %d, TILE_ROWS = %d, TILE_COLUMNS = %d;\n", f->row_axis,
        f->column_axis, f->tile_rows, f->tile_columns);
    SAY(w, "constexpr int PATTERNS = %d, ACCESSES = %d, TABLES = %d, SCALAR_WORDS = %d;\n", f->pattern_count,
        f->access_count, tables, scalar_word(f, f->scalar_count));
    SAY(w, "constexpr int BAND = %d, BAND_AXIS = %d, JOINT_PATTERNS = %d;\n", f->band * f->band_columns, f->band_axis,
        f->joint);
    SAY(w, "constexpr int BAND_COLUMNS = %d, PREFETCHES = %d;\n", f->band_columns, f->prefetches);
    SAY(w, "constexpr int WIDTH = %d, UNROLL = %d, RUN = %d, HEAD = %d;\n", f->width, f->unroll, f->run, f->head);
    SAY(w, "constexpr int CLUSTER = %d;\n", f->cluster);
    SAY(w, "constexpr bool IS_SPLIT = %d, HAS_TAIL = %d, HAS_FULL_PASSES = %d;\n", f->is_split, f->has_tail,
        f->has_full_passes);
    SAY(w, "constexpr bool HOLDS_ROWS = %d, STARTS_EARLY = %d;\n", f->strategy == CUMO_HELD_ROWS, f->starts_early);
    SAY(w, "constexpr bool BY_COLUMNS = %d, STRADDLES = %d, IS_PHASE = %d;\n\n", f->strategy == CUMO_BY_COLUMNS,
        f->straddles, f->is_phase);
}

static void
write_access_list(const writer *w, const char *name, const cumo_code *code, bool stores)
{
    static const char *const moves[] = {"EACH",   "VECTOR", "SHIFTED", "REVERSED", "UNIFORM", "TILED",
                                        "PACKED", "PASSED", "SHARED",  "HELD",     "RESULT"};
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
write_instruction(const writer *w, const cumo_code *code, const cumo_instruction *i)
{
    if (write_statement(w, code, i)) return;
    SAY(w, "    const cumo_%s v%d = ", held_as(i->result), (int)(i - code->instructions));
    if (!is_settled(code, i)) SAY(w, "settle_%s(p, ", token(i->result));
    write_value(w, i);
    SAY(w, "%s;\n", is_settled(code, i) ? "" : ")");
}

static void
write_yields(const writer *w, const char *start, const cumo_code *code)
{
    SAY(w, "    %s {", start);
    for (int i = 0; i < code->yield_count; i++) SAY(w, "%sv%d", i ? ", " : "", code->yields[i]);
    SAY(w, "};\n");
}

/* A map first computes what is the same in all of a thread's lanes, and then goes through the lanes in stages. Each
 * stage but the first starts with an op that device/lanes.cuh does for all the lanes together.
 */
typedef struct {
    int count;
    bool is_uniform[CUMO_MAX_INSTRUCTIONS];
    uint8_t first[CUMO_MAX_INSTRUCTIONS]; /* For each instruction, the stage that it is in, */
    uint8_t last[CUMO_MAX_INSTRUCTIONS];  /* and the last that needs its value. */
} stages;

static bool
is_uniform(const cumo_kernel_form *form, const cumo_instruction *i, const stages *s)
{
    if (i->op == CUMO_OP_LOAD)
        return form->moves[i->slot] == CUMO_MOVE_UNIFORM || form->moves[i->slot] == CUMO_MOVE_RESULT;
    bool is_same = i->op != CUMO_OP_POSITION && i->op != CUMO_OP_STORE;
    for (int j = 0; j < cumo_op_arity(i->op); j++) is_same &= s->is_uniform[i->operands[j]];
    return is_same;
}

static bool
starts_stage(const cumo_instruction *i, const stages *s)
{
    if (i->op == CUMO_OP_POW_INT) return cumo_dtype_kind(i->dtype) == CUMO_KIND_FLOAT && s->is_uniform[i->operands[1]];
    return i->dtype == CUMO_SFLOAT && (i->op == CUMO_OP_DIV || i->op == CUMO_OP_SQRT);
}

static void
find_stages(const cumo_kernel_form *form, const cumo_code *code, stages *s)
{
    *s = (stages){.count = 1};
    if (form->width == 1) return;
    EACH_INSTRUCTION (code, i) {
        if (i->op == CUMO_OP_LOOP) return;
    }
    for (int n = 0; n < code->length; n++) {
        const cumo_instruction *i = &code->instructions[n];
        s->is_uniform[n] = is_uniform(form, i, s);
        s->count += !s->is_uniform[n] && starts_stage(i, s);
        s->first[n] = s->last[n] = (uint8_t)(s->count - 1);
        for (int j = 0; j < cumo_op_arity(i->op); j++) s->last[i->operands[j]] = s->first[n];
    }
    for (int i = 0; i < code->yield_count; i++) s->last[code->yields[i]] = (uint8_t)(s->count - 1);

    /* One stage keeps the program's order, in which the compiler also finds the random bits that lanes share. */
    if (s->count == 1) *s = (stages){.count = 1};
}

/* Value n is `vn` within a stage, and the array `wn` between stages. */
static void
write_stage(const writer *w, const cumo_code *code, const stages *s, int start, int end)
{
    int stage = s->first[start];
    int plain = stage > 0 ? start + 1 : start;
    for (int n = start; n < end; n++) {
        if (n < plain || (!s->is_uniform[n] && s->last[n] > stage))
            SAY(w, "    cumo_%s w%d[Width];\n", held_as(code->instructions[n].result), n);
    }
    if (stage > 0) {
        const cumo_instruction *i = &code->instructions[start];
        SAY(w, "    %s_lanes(", cumo_ops[i->op].id);
        for (int j = 0; j < cumo_op_arity(i->op); j++)
            SAY(w, "%c%d, ", s->is_uniform[i->operands[j]] ? 'v' : 'w', i->operands[j]);
        SAY(w, "w%d);\n", start);
    }
    SAY(w, "#pragma unroll\n    for (int lane = 0; lane < Width; lane++) {\n");
    for (int n = 0; n < end; n++) {
        if (s->is_uniform[n] || s->last[n] < stage) continue;
        if (n < plain) {
            SAY(w, "    const auto v%d = w%d[lane];\n", n, n);
            continue;
        }
        write_instruction(w, code, &code->instructions[n]);
        if (s->last[n] > stage) SAY(w, "    w%d[lane] = v%d;\n", n, n);
    }
    if (end == code->length && code->yield_count > 0) write_yields(w, "terms[lane] =", code);
    SAY(w, "    }\n");
}

static void
write_map(const writer *w)
{
    const cumo_code *code = &w->program->map;
    stages s;
    find_stages(w->form, code, &s);
    SAY(w, "template <int Width> __device__ inline void map(const Parameters &p, Values<Width> &values%s)\n{\n",
        code->yield_count > 0 ? ", Total (&terms)[Width]" : "");
    SAY(w, "    constexpr int lane = 0;\n");
    for (int n = 0; n < code->length; n++) {
        if (s.is_uniform[n]) write_instruction(w, code, &code->instructions[n]);
    }
    for (int start = 0, end = 1; end <= code->length; end++) {
        if (end < code->length && s.first[end] == s.first[start]) continue;
        write_stage(w, code, &s, start, end);
        start = end;
    }
    SAY(w, "}\n\n");
}

static void
write_reduction(const writer *w)
{
    const cumo_kernel_form *form = w->form;
    const cumo_program *program = w->program;
    SAY(w, "struct alignas(8) Total {\n");
    for (int i = 0; i < form->yield_count; i++)
        SAY(w, "    cumo_%s t%d;\n", held_as(form->scalar_dtypes[form->identities[i]]), i);
    SAY(w, "};\n\n__device__ inline Total identity(const Parameters &p)\n{\n    return {");
    for (int i = 0; i < form->yield_count; i++) {
        SAY(w, "%s", i ? ", " : "");
        write_scalar(w, form->identities[i]);
    }
    SAY(w, "};\n}\n\n__device__ inline Total combine(const Parameters &p, Total first, Total second)\n{\n");
    EACH_INSTRUCTION (&program->combine, i) write_instruction(w, &program->combine, i);
    write_yields(w, "return", &program->combine);
    SAY(w, "}\n\ntemplate <int Width>\n"
           "__device__ inline void finish(const Parameters &p, Total first, Values<Width> &values, int lane)\n{\n");
    EACH_INSTRUCTION (&program->finish, i) write_instruction(w, &program->finish, i);
    SAY(w, "}\n\n");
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
    static const char *const skeletons[] = {"elementwise",     "tiled",   "reduction", "reduction",
                                            "short_reduction", "stencil", "held_rows"};
    static const char *const parts[] = {"addressing", "access", "integers"};
    const cumo_program *program = w->program;
    write_constants(w);
    write_access_list(w, "CUMO_LOADS", &program->map, false);
    write_access_list(w, "CUMO_STORES", &program->map, true);
    write_access_list(w, "CUMO_RESULTS", &program->finish, true);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        SAY(w, "#include \"backend/cuda/kernels/device/%s.cuh\"\n", parts[i]);
    SAY(w, "#undef CUMO_REDUCES\n#define CUMO_REDUCES %d\n", w->form->yield_count > 0);
    if (w->form->yield_count > 0) write_reduction(w);
    write_map(w);
    SAY(w, "#include \"backend/cuda/kernels/device/%s.cuh\"\n", skeletons[w->form->strategy]);
}

static void
write_handover(const writer *w, const cumo_kernel_form *form, int phase)
{
    for (int i = 0; i < form->access_count; i++) {
        int giver = phase + form->shifts[i];
        if (form->moves[i] == CUMO_MOVE_RESULT)
            SAY(w, "    row%d.share.results.a%d.lanes[0] = row%d.share.results.a%d.lanes[0];\n", phase, i, giver,
                form->bases[i]);
        if (form->moves[i] != CUMO_MOVE_HELD) continue;
        SAY(w, "#pragma unroll\n    for (int i = 0; i < %d; i++)\n", form->unroll * form->width);
        SAY(w, "        row%d.values[i / %d][0].a%d.lanes[i %% %d] = ", phase, form->width, i, form->width);
        SAY(w, "row%d.values[i / %d][0].a%d.lanes[i %% %d];\n", giver, form->width, form->bases[i], form->width);
    }
}

static void
write_start(const writer *w, int phase)
{
    SAY(w, "    phase%d::Row row%d;\n    phase%d::start(p%d, row%d);\n", phase, phase, phase, phase, phase);
}

static void
write_entry(const writer *w, const cumo_launch_plan *plans, int count)
{
    SAY(w, "extern \"C\" __global__ void ");
    if (plans->form.cluster) SAY(w, "CUMO_CLUSTER_OF(%d) ", plans->form.cluster);
    SAY(w, "__launch_bounds__(CUMO_BLOCK_THREADS) cumo_kernel(");
    for (int i = 0; i < count; i++) SAY(w, "%sconst phase%d::Parameters p%d", i ? ", " : "", i, i);
    SAY(w, ")\n{\n");
    if (plans->form.prefetches && plans->form.strategy != CUMO_HELD_ROWS) SAY(w, "    phase0::prefetch_share(p0);\n");
    SAY(w, "    await_earlier_kernels();\n");
    for (int i = 0; i < count; i++) {
        if (plans[i].form.starts_early) write_start(w, i);
    }
    for (int i = 0; i < count; i++) {
        const cumo_kernel_form *form = &plans[i].form;
        if (form->waits) SAY(w, "    __syncthreads();\n");
        if (form->strategy != CUMO_HELD_ROWS) {
            SAY(w, "    phase%d::run(p%d);\n", i, i);
            continue;
        }
        if (!form->starts_early) write_start(w, i);
        write_handover(w, form, i);
        SAY(w, "    phase%d::run(p%d, row%d);\n", i, i, i);
    }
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
    if (used.has[CUMO_SFLOAT][CUMO_OP_DIV] || used.has[CUMO_SFLOAT][CUMO_OP_SQRT] ||
        used.has[CUMO_SFLOAT][CUMO_OP_POW_INT] || used.has[CUMO_DFLOAT][CUMO_OP_POW_INT])
        SAY(&w, "#include \"backend/cuda/kernels/device/lanes.cuh\"\n");
    for (int i = 0; i < count; i++) {
        SAY(&w, "namespace phase%d {\n", i);
        write_phase(&(writer){w.out, &plans[i].form, plans[i].program});
        SAY(&w, "}\n\n");
    }
    write_entry(&w, plans, count);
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
