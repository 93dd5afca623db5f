#include "runtime/staging.h"

#include "backend/backend.h"
#include "base/headroom.h"
#include "base/threads/workers.h"
#include "base/thresholds.h"

/* Rough times on one core, in nanoseconds. */
#define LONG_WAIT 3e8
#define FRESH_BYTE 0.5      /* To touch a byte of new memory, and copy it. */
#define PLAIN_BYTE 0.0625   /* For each byte of a vectorised op. */
#define FUNCTION_BYTE 0.5   /* The same for exp and its like. */
#define SCALAR_OP 10.0      /* An op that takes one element at a time. */
#define ITERATED_OP 60.0    /* One that loops, or calls several functions. */
#define MULTIPLICATION 0.05 /* In a convolution. */
#define POOLED_ELEMENT 1.0  /* For each window that holds it. */
#define NORMALISED_ELEMENT 3.0

static double
time_of_op(cumo_op op, cumo_dtype dtype)
{
    double bytes = (double)cumo_dtype_size(dtype);
    bool is_complex = cumo_dtype_kind(dtype) == CUMO_KIND_COMPLEX;
    if (op >= CUMO_OP_SQRT && op <= CUMO_OP_LDEXP) return is_complex ? ITERATED_OP : bytes * FUNCTION_BYTE;
    switch (op) {
    case CUMO_OP_GAMMA:
    case CUMO_OP_POISSON:
    case CUMO_OP_BINOMIAL:
    case CUMO_OP_SEARCH: return ITERATED_OP;
    case CUMO_OP_POW: return is_complex ? ITERATED_OP : SCALAR_OP;
    case CUMO_OP_POW_INT:
    case CUMO_OP_MOD:
    case CUMO_OP_ARG: return SCALAR_OP;
    case CUMO_OP_ABS:
    case CUMO_OP_DIV:
    case CUMO_OP_RECIPROCAL: return is_complex ? SCALAR_OP : bytes * PLAIN_BYTE;
    case CUMO_OP_UNIFORM:
    case CUMO_OP_NORMAL:
    case CUMO_OP_BELOW: return bytes * FUNCTION_BYTE;
    default: return bytes * PLAIN_BYTE;
    }
}

static double
time_of_element(const cumo_node *node)
{
    double time = node->function ? 0 : time_of_op(node->operation.op, node->operation.dtype);
    for (int i = 0; node->function && i < node->function->code.length; i++) {
        const cumo_instruction *instruction = &node->function->code.instructions[i];
        time += time_of_op(instruction->op, instruction->dtype);
    }
    for (int i = 0; i < node->arity; i++) {
        const cumo_node *operand = cumo_operand_node(&node->operands[i]);
        if (operand && !cumo_operand_repeats(node->operands, i)) time += time_of_element(operand);
    }
    return time;
}

static bool
is_worth_staging(double time, int threads, size_t bytes)
{
    return time >= LONG_WAIT * threads && time >= FRESH_BYTE * (double)bytes &&
           2 * (double)bytes <= cumo_host_headroom();
}

bool
cumo_stages_node(const cumo_node *node)
{
    int64_t size = node->shape->size;
    return size >= CUMO_LONG_WORK_ELEMENTS && cumo_is_done_at_once(node->place) &&
           is_worth_staging((double)size * time_of_element(node), cumo_worker_count(),
                            cumo_dtype_bytes(node->operation.result, size));
}

/* It counts on one thread, since there may be only one channel to share out. */
bool
cumo_stages_neural_job(const cumo_neural_job *job, int place, size_t bytes)
{
    const cumo_windows *windows = &job->windows;
    double results = (double)cumo_tensor_size(windows, CUMO_TENSOR_Y);
    double time = cumo_neural_convolves(job) ? cumo_convolution_work(windows) * MULTIPLICATION
                  : job->operation >= CUMO_NEURAL_NORM
                      ? results * NORMALISED_ELEMENT
                      : results * (double)CUMO_VOLUME(windows, kernel) * POOLED_ELEMENT;
    return bytes > 0 && cumo_is_done_at_once(place) && is_worth_staging(time, 1, bytes);
}

bool
cumo_staging_gives_way(cumo_call *call)
{
    if (!cumo_error_lacks_memory(&call->error)) return false;
    call->error.kind = CUMO_OK;
    return true;
}
