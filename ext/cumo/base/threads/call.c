#include "base/threads/call.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/threads/fork.h"

static pthread_mutex_t engine_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t call_ended = PTHREAD_COND_INITIALIZER;
static cumo_yield_hook yield_hook;
static cumo_claim last_number;
static cumo_call *current_call;
_Atomic uint64_t cumo_engine_visits;

cumo_call *cumo_away_calls;

/* Oldest first. */
static cumo_call *waiting_calls;

/* While there are any, a call that writes where a user can see keeps the lock until it ends. */
static int pending_forks;

static int open_traces;

/* The loans of a failed call, which something else is still using. */
typedef struct estate {
    struct estate *next;
    bool (*has_ended)(int place, void *user);
    int place;
    void *user;
    size_t count;
    cumo_object *loans[];
} estate;

static estate *estates;

void
cumo_engine_lock(void)
{
    pthread_mutex_lock(&engine_lock);
    atomic_store_explicit(&cumo_engine_visits, cumo_engine_visit() + 1, memory_order_relaxed);
}

void
cumo_engine_unlock(void)
{
    pthread_mutex_unlock(&engine_lock);
}

void
cumo_engine_unlock_unchanged(void)
{
    atomic_store_explicit(&cumo_engine_visits, cumo_engine_visit() - 1, memory_order_relaxed);
    cumo_engine_unlock();
}

bool
cumo_engine_try_lock(void)
{
    cumo_engine_lock();
    if (!cumo_away_calls && open_traces == 0) return true;
    cumo_engine_unlock();
    return false;
}

void
cumo_count_open_traces(int change)
{
    cumo_engine_lock();
    open_traces += change;
    cumo_engine_unlock();
}

static void
forget_other_threads(void)
{
    cumo_away_calls = waiting_calls = NULL;
    pending_forks = 0;
    pthread_cond_init(&call_ended, NULL);
}

void
cumo_engine_start(cumo_yield_hook yield)
{
    yield_hook = yield;
    pthread_atfork(NULL, NULL, forget_other_threads);
    cumo_fork_guard();
}

static bool
is_away(cumo_claim number)
{
    for (const cumo_call *call = cumo_away_calls; call; call = call->next) {
        if (call->number == number) return true;
    }
    return false;
}

static void
mark_away(cumo_call *call)
{
    call->has_left_lock = true;
    call->next = cumo_away_calls;
    cumo_away_calls = call;
}

static void
bequeath_claims(cumo_claim number)
{
    cumo_call **link = &waiting_calls;
    while (*link && (*link)->blocker != number) link = &(*link)->next;
    cumo_call *heir = *link;
    if (!heir) return;
    *link = heir->next;
    heir->number = number;
    mark_away(heir);
    pthread_cond_broadcast(&call_ended);
}

void
cumo_call_leave_loans(cumo_call *call, size_t first, bool (*has_ended)(int place, void *user), int place, void *user)
{
    /* Without memory for the list they are kept for ever, which is safe. */
    size_t count = call->loan_count - first;
    for (size_t i = 0; i < count; i++) cumo_retain(call->loans[first + i]);
    estate *left = malloc(sizeof *left + count * sizeof(cumo_object *));
    if (!left) return;
    *left = (estate){estates, has_ended, place, user, count};
    memcpy(left->loans, call->loans + first, count * sizeof(cumo_object *));
    estates = left;
}

static void __attribute__((noinline)) settle_estates(void)
{
    for (estate **link = &estates; *link;) {
        estate *left = *link;
        if (!left->has_ended(left->place, left->user)) {
            link = &left->next;
            continue;
        }
        *link = left->next;
        while (left->count > 0) cumo_release(left->loans[--left->count]);
        free(left);
    }
}

void
cumo_release_left_loans(void)
{
    cumo_engine_lock();
    settle_estates();
    cumo_engine_unlock();
}

void
cumo_call_begin(cumo_call *call, int device, bool inherits)
{
    call->error.kind = CUMO_OK;
    call->device = device;
    call->depends_on = (cumo_launch_set){0};
    call->before_unlocking = NULL;
    call->before_compiling = NULL;
    call->tape = NULL;
    call->trace = 0;
    call->origin = 0;
    call->authors = NULL;
    call->timing = NULL;
    call->flow.launched = 0;
    call->flow.source_count = 0;
    call->has_waited = call->is_committed = call->keeps_lock = false;
    call->loan_count = 0;
    call->loan_capacity = CUMO_CALL_INLINE_LOANS;
    call->loans = call->inline_loans;
    cumo_engine_lock();
    current_call = call;
    if (estates) settle_estates();
    if (inherits) return;
    call->has_left_lock = false;
    call->number = ++last_number;
}

void
cumo_call_end(cumo_call *call)
{
    if (call->before_unlocking) call->before_unlocking();
    cumo_return_loans(call, 0);
    if (call->loans != call->inline_loans) free(call->loans);
    if (call->has_left_lock) {
        cumo_call **link = &cumo_away_calls;
        while (*link != call) link = &(*link)->next;
        *link = call->next;
        bequeath_claims(call->number);
    }
    cumo_engine_unlock();
}

static void
leave_lock(cumo_call *call, cumo_work work, void *argument, cumo_watch *watch)
{
    if (call->before_unlocking) call->before_unlocking();
    if (call->keeps_lock || (call->is_committed && pending_forks > 0)) {
        work(argument);
        return;
    }
    if (!call->has_left_lock) mark_away(call);
    cumo_engine_unlock();
    yield_hook(work, argument, watch);
    cumo_engine_lock();
    current_call = call;
}

cumo_call *
cumo_call_current(void)
{
    return current_call;
}

void
cumo_call_unlocked(cumo_call *call, cumo_work work, void *argument)
{
    leave_lock(call, work, argument, NULL);
}

bool
cumo_call_stoppable(cumo_call *call, cumo_work work, void *argument)
{
    cumo_watch watch = {.is_recalled = call->is_recalled};
    leave_lock(call, work, argument, call->is_committed ? NULL : &watch);
    if (watch.has_stopped) cumo_error_set(&call->error, CUMO_ERROR_INTERRUPTED, "interrupted");
    return call->error.kind == CUMO_OK;
}

void
cumo_count_pending_forks(int change)
{
    cumo_engine_lock();
    if (pending_forks + change >= 0) pending_forks += change; /* A child starts from none. */
    cumo_engine_unlock();
}

static bool
is_any_write_away(void)
{
    for (const cumo_call *call = cumo_away_calls; call; call = call->next) {
        if (call->is_committed) return true;
    }
    return false;
}

static void
wait_for_writes(void *unused)
{
    cumo_engine_lock();
    while (is_any_write_away() && !cumo_should_stop()) cumo_wait_briefly(&call_ended, &engine_lock);
    cumo_engine_unlock();
}

bool
cumo_call_await_writes(cumo_call *call)
{
    return !is_any_write_away() || cumo_call_stoppable(call, wait_for_writes, NULL);
}

bool
cumo_call_require_deputy(cumo_call *call)
{
    return call->is_recalled || call->is_committed || cumo_fail(call, CUMO_ERROR_INTERRUPTED, "the work is long");
}

bool
cumo_call_contest_claim(cumo_call *call, cumo_claim *claim)
{
    if (*claim != call->number && is_away(*claim)) {
        call->blocker = *claim;
        return cumo_fail(call, CUMO_ERROR_BUSY, "another thread is using the array");
    }
    *claim = call->number;
    return true;
}

static cumo_call **
place_in_line(const cumo_call *call)
{
    cumo_call **link = &waiting_calls;
    while (*link != call) link = &(*link)->next;
    return link;
}

static void
wait_in_line(void *argument)
{
    cumo_call *call = argument;
    cumo_engine_lock();
    call->has_left_lock = false;
    if (is_away(call->blocker)) {
        *place_in_line(NULL) = call;
        call->next = NULL;
        while (!call->has_left_lock && !cumo_should_stop()) cumo_wait_briefly(&call_ended, &engine_lock);
        if (!call->has_left_lock) *place_in_line(call) = call->next;
    }
    cumo_engine_unlock();
}

bool
cumo_call_await_blocker(cumo_call *call)
{
    cumo_watch watch = {.is_recalled = call->is_recalled};
    yield_hook(wait_in_line, call, &watch);
    if (watch.has_stopped) call->error.kind = CUMO_ERROR_INTERRUPTED;
    return call->has_left_lock;
}

bool
cumo_grow_loans(cumo_call *call)
{
    cumo_object **loans = malloc(2 * call->loan_capacity * sizeof(cumo_object *));
    if (!loans) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory");
    memcpy(loans, call->loans, call->loan_count * sizeof(cumo_object *));
    if (call->loans != call->inline_loans) free(call->loans);
    call->loans = loans;
    call->loan_capacity *= 2;
    return true;
}

void
cumo_fail_to_allocate(cumo_call *call, size_t bytes)
{
    cumo_error_set(&call->error, CUMO_ERROR_HOST_MEMORY, "out of host memory for %zu bytes", bytes);
}

void *
cumo_scratch(cumo_call *call, size_t bytes)
{
    _Static_assert(sizeof(cumo_object) % alignof(max_align_t) == 0, "scratch memory must be aligned");
    cumo_object *object = cumo_new_with_tail(call, sizeof *object, bytes, NULL);
    return object ? object + 1 : NULL;
}

const char *
cumo_scratch_text(cumo_call *call, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = cumo_scratch(call, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void
cumo_return_loans(cumo_call *call, size_t count)
{
    for (size_t left = call->loan_count; left > count;) cumo_release(call->loans[--left]);
    if (call->loan_count > count) call->loan_count = count;
}
