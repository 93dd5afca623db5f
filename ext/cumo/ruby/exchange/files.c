/* What the savers and the loader need and Ruby lacks: snapshots of arrays, and a name for a file that has none. */
#include "ruby/binding.h"

#include <errno.h>
#include <fcntl.h>
#include <ruby/thread.h>
#include <stdio.h>
#include <unistd.h>

#include "ops/exchange/snapshot.h"
#include "ops/exchange/transfer.h"

typedef struct {
    long count;
    const VALUE *arrays, *results;
} snapshot_job;

static bool
take_snapshots(cumo_call *call, void *argument)
{
    const snapshot_job *job = argument;
    for (long i = 0; i < job->count; i++) {
        cumo_array *snapshot = cumo_snapshot(call, cumo_rb_use(call, job->arrays[i]));
        if (!snapshot) return false;
        cumo_rb_adopt(job->results[i], snapshot);
    }
    return true;
}

/* One call claims all the arrays, so the snapshots are of one moment. The results stay hidden until they have a class.
 */
static VALUE
snapshots(VALUE self, VALUE list)
{
    Check_Type(list, T_ARRAY);
    VALUE scratch;
    long count = RARRAY_LEN(list);
    VALUE *arrays = ALLOCV_N(VALUE, scratch, 2 * count);
    VALUE *results = arrays + count;
    for (long i = 0; i < count; i++) {
        arrays[i] = rb_ary_entry(list, i);
        results[i] = cumo_rb_allocate(0, CUMO_BIT);
    }
    cumo_rb_run(take_snapshots, &(snapshot_job){count, arrays, results});
    for (long i = 0; i < count; i++) rb_obj_reveal(results[i], cumo_rb_classes[cumo_rb_handle_of(results[i])->dtype]);
    VALUE taken = rb_ary_new_from_values(count, results);
    ALLOCV_END(scratch);
    return taken;
}

typedef struct {
    VALUE view;
    cumo_dtype dtype;
    int64_t size;
    char *bytes;
} read_job;

static bool
read_bytes(cumo_call *call, void *argument)
{
    const read_job *job = argument;
    cumo_array *source = cumo_snapshot_source(call, cumo_rb_use(call, job->view));
    if (!source) return false;
    if (source->layout->size != job->size)
        return cumo_fail(call, CUMO_ERROR_RUNTIME, "the array changed size while it was read");
    return cumo_to_bytes(call, source, job->dtype, job->bytes);
}

/* Like to_binary, but it leaves a snapshot pending, and gives each Bit a byte. */
static VALUE
bytes_of(VALUE self, VALUE view)
{
    cumo_dtype dtype = cumo_rb_handle_of(view)->dtype;
    read_job job = {view, dtype == CUMO_BIT ? CUMO_UINT8 : dtype, cumo_rb_layout(view)->size, NULL};
    VALUE string = rb_str_new(NULL, (long)cumo_dtype_bytes(job.dtype, job.size));
    job.bytes = RSTRING_PTR(string);
    cumo_advise_huge_pages(job.bytes, (size_t)RSTRING_LEN(string));
    cumo_rb_run(read_bytes, &job);
    return RB_GC_GUARD(string);
}

typedef struct {
    const char *source, *temporary, *target;
    int failure;
} link_job;

/* A link cannot replace a file, so that takes a temporary name and a rename. Nothing runs between the two. */
static void *
link_over(void *argument)
{
    link_job *job = argument;
    if (linkat(AT_FDCWD, job->source, AT_FDCWD, job->target, AT_SYMLINK_FOLLOW) == 0) return NULL;
    if (errno != EEXIST || linkat(AT_FDCWD, job->source, AT_FDCWD, job->temporary, AT_SYMLINK_FOLLOW) != 0) {
        job->failure = errno;
    } else if (rename(job->temporary, job->target) != 0) {
        job->failure = errno;
        unlink(job->temporary);
    }
    return NULL;
}

/* Makes `target` the name of the open file at `source`, a path under /proc/self/fd, which File.link does not follow. */
static VALUE
link_open_file(VALUE self, VALUE source, VALUE temporary, VALUE target)
{
    link_job job = {StringValueCStr(source), StringValueCStr(temporary), StringValueCStr(target), 0};
    rb_thread_call_without_gvl(link_over, &job, NULL, NULL);
    if (job.failure != 0) rb_syserr_fail_str(job.failure, target);
    RB_GC_GUARD(source);
    RB_GC_GUARD(temporary);
    return Qnil;
}

void
cumo_rb_init_files(void)
{
    VALUE routines = cumo_rb_define_private_module("FileRoutines");
    rb_define_singleton_method(routines, "snapshots", snapshots, 1);
    rb_define_singleton_method(routines, "bytes_of", bytes_of, 1);
    rb_define_singleton_method(routines, "link_open_file", link_open_file, 3);
}
