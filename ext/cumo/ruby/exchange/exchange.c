#include "ruby/exchange/exchange.h"

typedef struct {
    VALUE array;
    const cumo_export_terms *terms;
    bool may_decline;
    cumo_export *export;
} export_job;

static bool
export_array(cumo_call *call, void *argument)
{
    export_job *job = argument;
    const cumo_export_terms *terms = job->terms;
    bool writes = !terms->is_readonly && terms->copying != CUMO_COPY_ALWAYS && !terms->obstacle;
    job->export = cumo_export_array(call, (writes ? cumo_rb_use_writable : cumo_rb_use)(call, job->array), terms);
    bool is_refused = call->error.kind == CUMO_ERROR_ARGUMENT || call->error.kind == CUMO_ERROR_RUNTIME;
    if (is_refused && job->may_decline) call->error.kind = CUMO_OK;
    return call->error.kind == CUMO_OK;
}

static VALUE
run_export(VALUE job)
{
    cumo_rb_run(export_array, (void *)job);
    return Qnil;
}

/* Ruby code, such as a warning's, may raise after the engine has succeeded. */
static cumo_export *
export_or_raise(export_job job)
{
    int state = 0;
    rb_protect(run_export, (VALUE)&job, &state);
    if (state == 0) return job.export;
    if (job.export) cumo_export_release(job.export);
    rb_jump_tag(state);
}

cumo_export *
cumo_rb_export(VALUE array, const cumo_export_terms *terms)
{
    return export_or_raise((export_job){array, terms, false, NULL});
}

cumo_export *
cumo_rb_export_if_possible(VALUE array, const cumo_export_terms *terms)
{
    return export_or_raise((export_job){array, terms, true, NULL});
}

static cumo_array *
import_array(cumo_call *call, void *import)
{
    return cumo_import_array(call, import);
}

VALUE
cumo_rb_import_memory(cumo_import *import)
{
    VALUE array = cumo_rb_make(import_array, import);
    return import->must_freeze ? rb_obj_freeze(array) : array;
}

cumo_copying
cumo_rb_to_copying(VALUE copy)
{
    if (NIL_P(copy)) return CUMO_COPY_IF_NEEDED;
    if (copy != Qtrue && copy != Qfalse)
        rb_raise(rb_eTypeError, "copy must be true, false or nil, not %+" PRIsVALUE, copy);
    return copy == Qtrue ? CUMO_COPY_ALWAYS : CUMO_COPY_NEVER;
}

void
cumo_rb_init_exchange(void)
{
    cumo_rb_init_dlpack();
    cumo_rb_init_memory_view();
    cumo_rb_init_api();
}
