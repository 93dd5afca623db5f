/* Runs bodies in the engine, and does for it what needs Ruby: collecting garbage and releasing the GVL. */
#include "ruby/binding.h"

#include <ruby/thread.h>
#include <ruby/vm.h>
#include <stdatomic.h>

#include "backend/backend.h"
#include "backend/profile.h"
#include "base/settings.h"
#include "base/threads/helper.h"
#include "base/thresholds.h"
#include "memory/reclaimer.h"
#include "ops/exchange/export.h"
#include "ruby/compile/replay.h"
#include "ruby/deputy.h"
#include "ruby/scoped.h"
#include "ruby/thread_number.h"
#include "runtime/hoard.h"
#include "runtime/plan_cache.h"
#include "runtime/readers.h"

static ID id_start;
static VALUE minor_options;

typedef struct {
    cumo_work work;
    void *argument;
    cumo_watch *watch;
    bool ran;
} yielded_work;

static void *
run_yielded(void *argument)
{
    yielded_work *yielded = argument;
    cumo_watch_set(yielded->watch);
    yielded->work(yielded->argument);
    cumo_watch_set(NULL);
    yielded->ran = true;
    return NULL;
}

static bool
is_interrupted(const void *thread)
{
    return rb_thread_interrupted((VALUE)thread) != 0;
}

/* The work polls the thread's interrupt flag, because Ruby 3.1 calls no unblock function for a signal while all other
 * threads compute. It reads a copy of the Thread object, whose own page a compaction may lock meanwhile.
 * The `2` variant never raises. With an interrupt pending it skips the work, which then runs under the GVL. */
static void
yield_to_other_threads(cumo_work work, void *argument, cumo_watch *watch)
{
    yielded_work yielded = {work, argument, watch, false};
    struct RTypedData thread;
    if (watch) {
        memcpy(&thread, (const void *)rb_thread_current(), sizeof thread);
        watch->is_interrupted = is_interrupted;
        watch->subject = &thread;
    }
    rb_thread_call_without_gvl2(run_yielded, &yielded, NULL, NULL);
    if (watch) watch->subject = NULL;
    if (yielded.ran) return;
    if (watch) watch->was_interrupted = true;
    run_yielded(&yielded);
}

typedef struct {
    cumo_call *call;
    cumo_rb_body body;
    void *arguments;
    bool may_collect, succeeded;
    int device;
    struct cumo_rb_replay *tracing;
    cumo_rb_line line;
} errand;

/* Runs the body until it ends in anything but another thread's way. */
CUMO_INLINE void
run_errand(void *argument, const atomic_bool *is_recalled)
{
    errand *job = argument;
    cumo_call *call = job->call;
    call->is_recalled = is_recalled;
    bool inherits = false;
    do {
        cumo_call_begin(call, job->device, inherits);
        if (job->line.number != 0) call->origin = cumo_origin_of(job->line.path, job->line.number);
        call->may_collect = call->may_collect_midway = job->may_collect;
        cumo_rb_bury_dead();
        if (!cumo_inbox_is_empty(&cumo_released_exports)) cumo_end_released_exports(call);
        if (!cumo_inbox_is_empty(&cumo_rb_dead_replays)) cumo_rb_bury_dead_replays();
        if (job->tracing) cumo_rb_enter_trace(call, job->tracing);
        job->succeeded = job->body(call, job->arguments) && call->error.kind == CUMO_OK;
        cumo_reclaimer_start_if_needed();
        cumo_call_end(call);
        inherits = call->error.kind == CUMO_ERROR_BUSY && cumo_call_await_blocker(call);
    } while (call->error.kind == CUMO_ERROR_BUSY);
}

/* An interrupt may raise or use the same arrays, so it is handled only while the call holds nothing.
 * If it was harmless, a deputy runs the call again, and the next one costs nothing. */
CUMO_INLINE bool
attempt_here(cumo_call *call, cumo_rb_body body, void *arguments, bool may_collect, struct cumo_rb_replay *tracing)
{
    errand job;
    job.tracing = tracing;
    job.call = call;
    job.body = body;
    job.arguments = arguments;
    job.may_collect = may_collect;
    job.device = cumo_rb_current_device();
    call->caller = rb_thread_current();
    call->thread = cumo_rb_thread_number();
    job.line.number = 0;
    call->allows_tf32 = cumo_rb_allows_tf32();
    if (cumo_is_profiling() || tracing) cumo_rb_find_line(&job.line);
    run_errand(&job, NULL);
    while (call->error.kind == CUMO_ERROR_INTERRUPTED) {
        rb_thread_check_ints();
        if (tracing) {
            run_errand(&job, NULL); /* It adds to lists that the collector reads, so it needs the GVL. */
        } else if (!cumo_rb_depute(run_errand, &job)) {
            call->error.kind = CUMO_ERROR_INTERRUPTED;
        }
    }
    return job.succeeded;
}

static CUMO_APART bool
attempt_in(struct cumo_rb_replay *tracing, cumo_call *call, cumo_rb_body body, void *arguments)
{
    return attempt_here(call, body, arguments, false, tracing);
}

/* The engine's own chores are part of no trace. */
static bool
attempt(cumo_call *call, cumo_rb_body body, void *arguments)
{
    return attempt_in(NULL, call, body, arguments);
}

/* A lender may reuse its memory at once, so what Cumo has queued must be over. If the wait fails, nothing runs. */
static bool
take_idle_lender(cumo_call *call, void *taken)
{
    cumo_lender *lender = (cumo_lender *)cumo_inbox_take(&cumo_idle_lenders);
    bool is_idle = !lender || lender->place == CUMO_HOST || cumo_wait_for(call, lender->place);
    if (!is_idle && call->error.kind == CUMO_ERROR_INTERRUPTED) {
        cumo_inbox_post(&cumo_idle_lenders, &lender->letter);
    } else {
        *(cumo_lender **)taken = lender;
    }
    return is_idle;
}

static void __attribute__((noinline)) release_idle_lenders(void)
{
    while (!cumo_inbox_is_empty(&cumo_idle_lenders)) {
        cumo_call call;
        cumo_lender *lender = NULL;
        attempt(&call, take_idle_lender, &lender);
        if (lender) lender->release(lender);
    }
}

static bool
detach_small_readers(cumo_call *call, void *unused)
{
    return cumo_release_abandoned_storage(call);
}

/* It is a call of its own, so that it adds nothing to what the user's call claims or reports. */
static void __attribute__((noinline)) release_abandoned_storage(void)
{
    cumo_call call;
    attempt(&call, detach_small_readers, NULL);
}

typedef struct {
    cumo_collection finished, next;
    double start;
    size_t objects;
    bool hoards; /* Pending expressions keep too much alive. */
} collection_report;

static bool
report_collection(cumo_call *call, void *argument)
{
    collection_report *report = argument;
    if (report->finished != CUMO_COLLECT_NOTHING) cumo_profile_note(call, CUMO_ACTIVITY_COLLECTION, report->start);
    report->next = cumo_memory_collected(report->finished, report->objects);
    report->hoards = cumo_storage_pending_bytes() > CUMO_PENDING_BYTES_LIMIT;
    return true;
}

static bool
compute_hoarders(cumo_call *call, void *unused)
{
    return !cumo_hoard_is_large() || cumo_compute_hoarders(call);
}

static collection_report
collect(cumo_collection kind)
{
    cumo_call call = {0}; /* The collector would keep alive whatever an old frame has left in its place. */
    collection_report report = {.finished = kind, .start = cumo_now()};
    if (kind == CUMO_COLLECT_MINOR) rb_funcallv_kw(rb_mGC, id_start, 1, &minor_options, RB_PASS_KEYWORDS);
    if (kind == CUMO_COLLECT_MAJOR) rb_funcallv(rb_mGC, id_start, 0, NULL);
    report.objects = rb_gc_stat(ID2SYM(rb_intern("heap_live_slots")));
    release_abandoned_storage();
    attempt(&call, compute_hoarders, NULL);
    attempt(&call, report_collection, &report);
    release_idle_lenders();
    return report;
}

static bool
shrink_hoard(cumo_call *call, void *bytes)
{
    return cumo_shrink_hoard(call, *(size_t *)bytes);
}

/* Evaluating here is only a way to free memory. A node that fails stays pending, and fails where it is needed. */
static void
shrink_pending(size_t bytes)
{
    cumo_call call;
    attempt(&call, shrink_hoard, &bytes);
}

/* The caller's call is wiped for the same reason as in `collect`. */
static CUMO_RARE void
collect_as_due(cumo_call *idle)
{
    memset(idle, 0, sizeof *idle);
    bool disabled = RTEST(rb_gc_disable());
    if (!disabled) rb_gc_enable();
    collection_report report = collect(disabled ? CUMO_COLLECT_NOTHING : CUMO_COLLECT_MINOR);
    if (!disabled && (report.next == CUMO_COLLECT_MAJOR || report.hoards)) report = collect(CUMO_COLLECT_MAJOR);
    if (report.hoards) shrink_pending(CUMO_PENDING_BYTES_LIMIT / 2);
}

bool
cumo_rb_trim(cumo_call *call, void *unused)
{
    cumo_plan_cache_trim();
    cumo_replay_trim();
    cumo_memory_trim();
    return true;
}

/* Takes the next step to find memory, cheapest first. False when none is left. */
static bool
find_memory(int step)
{
    cumo_call call = {0};
    switch (step) {
    case 0: collect(CUMO_COLLECT_MINOR); return true;
    case 1: collect(CUMO_COLLECT_MAJOR); return true;
    case 2: return attempt(&call, cumo_rb_trim, NULL);
    case 3: shrink_pending(0); return attempt(&call, cumo_rb_trim, NULL);
    default: return false;
    }
}

static CUMO_RARE void
warn_of_wait(void)
{
    VALUE reporter = rb_const_get(cumo_rb_cuda, rb_intern("WaitWarning"));
    rb_funcall(reporter, rb_intern("report"), 1, cumo_setting.warn_once ? Qtrue : Qfalse);
}

/* A collection leaves chores, such as finalizers, which would pass for an interrupt and start a long call again.
 * The memory that it frees should also be free before the call. */
static void
run_chores_of_collection(void)
{
    static atomic_size_t seen;
    size_t collections = rb_gc_count();
    if (collections == atomic_load_explicit(&seen, memory_order_relaxed)) return;
    atomic_store_explicit(&seen, collections, memory_order_relaxed);
    rb_thread_check_ints();
    release_abandoned_storage();
}

/* Runs a call that has failed again, if a collection or more memory can help it. */
static CUMO_RARE bool
retry(cumo_call *call, cumo_rb_body body, void *arguments)
{
    bool succeeded = false;
    if (call->error.kind == CUMO_ERROR_COLLECTION_DUE) {
        collect_as_due(call);
        succeeded = attempt_in(cumo_rb_tracing(), call, body, arguments);
    }
    for (int step = 0; !succeeded && cumo_error_lacks_memory(&call->error) && find_memory(step); step++)
        succeeded = attempt_in(cumo_rb_tracing(), call, body, arguments);
    return succeeded;
}

void
cumo_rb_run(cumo_rb_body body, void *arguments)
{
    cumo_call call;
    cumo_rb_require_stack();
    run_chores_of_collection();
    if (cumo_memory_collection_is_overdue()) collect_as_due(&call);
    bool succeeded = attempt_here(&call, body, arguments, true, cumo_rb_tracing()) || retry(&call, body, arguments);
    if (!cumo_inbox_is_empty(&cumo_idle_lenders)) release_idle_lenders();
    if (cumo_storage_first_abandoned()) release_abandoned_storage();
    const char *warning = cumo_backend_take_warning();
    if (warning) rb_warn("%s", warning);
    if (!succeeded) cumo_rb_raise(&call.error);
    if (call.has_waited && cumo_setting.warn_of_waits) warn_of_wait();
}

static void
release_collected(cumo_call *call)
{
    cumo_rb_bury_dead();
    (void)cumo_release_abandoned_storage(call);
}

static void
guard_exit(ruby_vm_t *unused)
{
    cumo_reclaimer_stop();
    cumo_helpers_guard_exit();
}

void
cumo_rb_init_engine(void)
{
    ruby_vm_at_exit(guard_exit);
    cumo_rb_init_scoped();
    id_start = rb_intern("start");
    minor_options = rb_hash_new();
    rb_gc_register_address(&minor_options);
    rb_hash_aset(minor_options, ID2SYM(rb_intern("full_mark")), Qfalse);
    rb_obj_freeze(minor_options);
    cumo_backend_serve_memory();
    cumo_engine_start(yield_to_other_threads);
    cumo_reclaimer_init(release_collected);
}
