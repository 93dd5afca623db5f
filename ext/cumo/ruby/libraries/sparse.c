/* The private routines under Cumo::Sparse, which has checked every index. A matrix comes as
 * [offsets, indices, values, columns], and has at least one entry. */
#include "ops/libraries/sparse.h"
#include "ruby/binding.h"

typedef struct {
    VALUE parts[CUMO_CSR_PARTS];
    int64_t columns;
} operand;

typedef struct {
    cumo_sparse_routine routine;
    operand left, right, result;
    cumo_csr_facts facts;
    VALUE factor;
} request;

static operand
to_operand(VALUE list)
{
    Check_Type(list, T_ARRAY);
    operand matrix = {.columns = NUM2INT(rb_ary_entry(list, CUMO_CSR_PARTS))};
    for (int part = 0; part < CUMO_CSR_PARTS; part++) matrix.parts[part] = rb_ary_entry(list, part);
    return matrix;
}

static bool
use_operand(cumo_call *call, const operand *matrix, cumo_csr_arrays *arrays)
{
    arrays->columns = matrix->columns;
    for (int part = 0; part < CUMO_CSR_PARTS; part++) {
        arrays->parts[part] = cumo_rb_use(call, matrix->parts[part]);
        if (!arrays->parts[part]) return false;
    }
    return true;
}

static cumo_array *
make_dense_product(cumo_call *call, void *argument)
{
    const request *job = argument;
    cumo_csr_arrays left;
    cumo_array *factor = cumo_rb_use(call, job->factor);
    return factor && use_operand(call, &job->left, &left) ? cumo_sparse_times_dense(call, &left, job->facts, factor)
                                                          : NULL;
}

static VALUE
times_dense(VALUE self, VALUE left, VALUE pattern, VALUE longest_row, VALUE factor)
{
    cumo_csr_facts facts = {NUM2ULL(pattern), NUM2LL(longest_row)};
    return cumo_rb_make(make_dense_product, &(request){.left = to_operand(left), .facts = facts, .factor = factor});
}

static bool
make_combination(cumo_call *call, void *argument)
{
    const request *job = argument;
    cumo_csr_arrays left;
    cumo_csr_arrays right;
    cumo_csr_arrays result;
    if (!use_operand(call, &job->left, &left) || !use_operand(call, &job->right, &right) ||
        !cumo_sparse_combine(call, job->routine, &left, &right, &result)) {
        return false;
    }
    for (int part = 0; part < CUMO_CSR_PARTS; part++) cumo_rb_adopt(job->result.parts[part], result.parts[part]);
    return true;
}

/* Gives [offsets, indices, values]. The objects stay hidden until they have a class. */
static VALUE
combine(cumo_sparse_routine routine, VALUE left, VALUE right)
{
    request job = {.routine = routine, .left = to_operand(left), .right = to_operand(right)};
    VALUE *parts = job.result.parts;
    for (int part = 0; part < CUMO_CSR_PARTS; part++) parts[part] = cumo_rb_allocate(0, CUMO_BIT);
    cumo_rb_run(make_combination, &job);
    for (int part = 0; part < CUMO_CSR_PARTS; part++)
        rb_obj_reveal(parts[part], cumo_rb_classes[cumo_rb_handle_of(parts[part])->dtype]);
    return rb_ary_new_from_values(CUMO_CSR_PARTS, parts);
}

static VALUE
times_sparse(VALUE self, VALUE left, VALUE right)
{
    return combine(CUMO_SPARSE_TIMES_SPARSE, left, right);
}

static VALUE
plus_sparse(VALUE self, VALUE left, VALUE right)
{
    return combine(CUMO_SPARSE_PLUS_SPARSE, left, right);
}

void
cumo_rb_init_sparse(void)
{
    VALUE routines = cumo_rb_define_private_module("SparseRoutines");
    rb_define_singleton_method(routines, "times_dense", times_dense, 4);
    rb_define_singleton_method(routines, "times_sparse", times_sparse, 2);
    rb_define_singleton_method(routines, "plus_sparse", plus_sparse, 2);
}
