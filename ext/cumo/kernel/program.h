/* What a back end runs: typed code over an n-dimensional space.
 *
 * An elementwise program runs `map` at every point. A reduction's `map` also
 * yields one value for each accumulator. `combine` takes two sets of these and
 * yields one, and is associative and commutative. `finish` takes the set that is
 * left for each point of the kept axes, and stores the results. */
#ifndef CUMO_PROGRAM_H
#define CUMO_PROGRAM_H
#include "base/scalar.h"
#include "kernel/op.h"

/* The scheduler keeps each kernel within these. */
#define CUMO_PROGRAM_RANK 34
#define CUMO_MAX_INSTRUCTIONS 255
#define CUMO_MAX_ACCESSES 56
#define CUMO_MAX_PATTERNS 16
#define CUMO_MAX_SCALARS 112
#define CUMO_MAX_ACCUMULATORS 4

/* The number of the instruction that produces a value. */
typedef int cumo_value_id;

/* Plain bytes without padding, because kernel caches use code as a key. */
typedef struct {
    uint8_t op;     /* A cumo_op. */
    uint8_t dtype;  /* The op's T; for a cast, the dtype that it converts from. */
    uint8_t result; /* The dtype of the value. */
    uint8_t slot;   /* Which access, scalar or argument. */
    uint8_t operands[CUMO_MAX_ARITY];
} cumo_instruction;

typedef struct {
    int length;
    bool overflowed;
    int yield_count;
    uint8_t yields[CUMO_MAX_ACCUMULATORS];
    cumo_instruction instructions[CUMO_MAX_INSTRUCTIONS];
} cumo_code;

/* Coordinate i adds stride * (table ? table[i * table_step] : i) to a position. */
typedef struct {
    int64_t stride;
    const int64_t *table;
    int64_t table_step;
} cumo_step;

/* An array that the program reads or writes. One that it writes is never reached twice with
 * different values, and overlaps no other access, except a load of the very same positions. */
typedef struct {
    cumo_dtype dtype;
    int pattern;
    void *data; /* NULL when the program wants only the positions. */
    int64_t offset;
    bool whole; /* It covers all of `data`, so a Bit store owns the last word's spare bits. */
} cumo_access;

typedef struct {
    int rank;
    int kept_rank; /* The leading axes, which are not reduced. Each side has at least one axis. */
    int64_t extents[CUMO_PROGRAM_RANK];
    int64_t size;
    int64_t reach; /* No position, nor any part of its sum, is further from zero. */
    bool in_order; /* For the host alone: stores are made in order, and a row of the last axis sees those before it. */

    /* The patterns whose axes with a table share one lookup, at the sum of their i * table_step. */
    unsigned joint_patterns;

    int pattern_count, access_count, scalar_count;
    cumo_step patterns[CUMO_MAX_PATTERNS][CUMO_PROGRAM_RANK];
    cumo_access accesses[CUMO_MAX_ACCESSES];
    cumo_scalar scalars[CUMO_MAX_SCALARS];
    uint8_t converted_from[CUMO_MAX_SCALARS]; /* The earlier scalar of which each is a cast, or else itself. */

    /* The order of a reduction may depend on these and on nothing else, so that fusing cannot change it. */
    struct {
        int64_t kept_size;
        int64_t inner_kept;   /* Kept elements that lie between two reduced ones in the operand's memory. */
        int64_t inner_stride; /* Elements from one of the operand's to its nearest neighbour, up to a few. */
        int element_size;     /* The operand's. */
    } order;
    int identities[CUMO_MAX_ACCUMULATORS]; /* Scalar slots. */

    /* For the host alone: the accumulators that may overflow where their results fit. See kernel/recovery.h. */
    unsigned unguarded_sums;
    cumo_code map, combine, finish;
} cumo_program;

#define CUMO_MOST_PHASES 6

/* Programs that run in order, each over `rows` equal runs of points; a reduction has a result for each. A row reads
 * only its own part of what the earlier programs store, so a few rows may go through all of them while they are in a
 * cache. None stores Bits. */
typedef struct {
    int count;
    int64_t rows;
    const cumo_program *programs[CUMO_MOST_PHASES];
} cumo_phases;

void cumo_program_start(cumo_program *program);

/* The same, over `size` points in a row, which pattern 0 walks one element apart. */
void cumo_program_start_run(cumo_program *program, int64_t size);

/* A copy in malloc's memory, or NULL. */
cumo_program *cumo_program_duplicate(const cumo_program *program);

bool cumo_program_stores(const cumo_program *program, int access);

static inline bool
cumo_program_reduces(const cumo_program *program)
{
    return program->map.yield_count > 0;
}

bool cumo_program_overflowed(const cumo_program *program);

/* Whether the pattern walks the space's points in order, one element apart. */
bool cumo_pattern_is_dense(const cumo_program *program, int pattern);

/* Scalars are never merged by value: that would make the code depend on them. */
int cumo_program_add_scalar(cumo_program *program, cumo_scalar scalar);

cumo_dtype cumo_code_dtype(const cumo_code *code, cumo_value_id value);
void cumo_code_yield(cumo_code *code, cumo_value_id value);

/* Most instructions on halves are emitted as SFloat's, between casts. Back ends see only kernel/formulas/half.h's. */
bool cumo_goes_through_sfloat(const cumo_instruction *instruction);

/* Each returns the value. An instruction that the code already has is not added again. */
cumo_value_id cumo_emit(cumo_code *code, cumo_instruction instruction);
cumo_value_id cumo_emit_load(cumo_code *code, int access, cumo_dtype dtype);
cumo_value_id cumo_emit_position(cumo_code *code, int access);
cumo_value_id cumo_emit_scalar(cumo_program *program, cumo_code *code, cumo_scalar scalar);
cumo_value_id cumo_emit_argument(cumo_code *code, int argument, cumo_dtype dtype);
cumo_value_id cumo_emit_cast(cumo_code *code, cumo_value_id value, cumo_dtype dtype);

/* Casts the operands to what the op takes for `dtype`. */
cumo_value_id cumo_emit_op(cumo_code *code, cumo_op op, cumo_dtype dtype, const cumo_value_id *operands);

void cumo_emit_store(cumo_code *code, int access, cumo_value_id value);

#endif
