/* One visit to the engine, and the lock that guards all of its state.
 *
 * A call holds the engine lock from begin to end, except inside
 * cumo_call_unlocked. It claims each buffer and storage that it touches, so what
 * it has seen stays true while it is away. A call that meets another's claim
 * fails with CUMO_ERROR_BUSY, waits for that call to end, inherits its claims and
 * starts again. So a call must change nothing that a user can see before its last step.
 * An interrupt makes it fail and start again too, unless it has committed itself to that step.
 *
 * Engine objects are reference counted. A function that returns one lends it
 * until the call ends; whoever keeps it longer retains it. Such functions return
 * NULL on failure and pass a NULL argument on, so calls nest without checks. */
#ifndef CUMO_CALL_H
#define CUMO_CALL_H
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "base/object.h"
#include "base/threads/interrupt.h"
#include "base/threads/launch_set.h"
#include "base/threads/profile_facts.h"

/* The number of the last call that touched an object. */
typedef uint64_t cumo_claim;

#define CUMO_CALL_INLINE_LOANS 48

typedef struct cumo_call {
    cumo_error error;
    int device;       /* Where new data goes when nothing else decides. */
    uintptr_t caller; /* Tells the language's threads apart. */

    /* While a block is traced for Cumo.compile: its tape, and the trace's number. Otherwise NULL and 0. */
    struct cumo_tape *tape;
    uint32_t trace;

    /* For memory/fault.h. */
    uint64_t thread;            /* The number of the language's thread. */
    cumo_launch_set depends_on; /* Of what it has read on a device. */

    /* For the profiler. */
    cumo_origin origin;                 /* The source line on whose behalf the call runs. */
    const struct cumo_authors *authors; /* Of the kernel being launched. */
    struct cumo_timing *timing;

    cumo_claim number, blocker;
    bool has_left_lock;
    bool keeps_lock;                /* It runs on a thread that the language does not know, and so cannot yield. */
    bool allows_tf32;               /* The caller's setting, whichever thread runs the call. */
    bool may_collect;               /* It may still fail with CUMO_ERROR_COLLECTION_DUE, to be run again after one. */
    bool may_collect_midway;        /* The same between two kernels of a plan, even after it has allocated. */
    bool has_waited;                /* For a device. */
    bool is_committed;              /* It writes where a user can see, so no interrupt may stop it any more. */
    const atomic_bool *is_recalled; /* NULL unless a deputy runs the call, out of the reach of harmless interrupts. */
    struct cumo_call *next;         /* Among the calls that are away, or among those that wait. */
    void (*before_unlocking)(void); /* Finishes what the call has put off, unless it is NULL. */
    void (*before_compiling)(void *context); /* Names the kernels that will follow, unless it is NULL. */
    void *compiling_context;
    size_t loan_count, loan_capacity;
    cumo_object **loans;
    cumo_object *inline_loans[CUMO_CALL_INLINE_LOANS];

    cumo_flow flow; /* For Cumo.explain. */
} cumo_call;

typedef void (*cumo_work)(void *argument);

/* Runs work while the language's other threads may run too. It must always run it, and return.
 * It makes the watch, unless that is NULL, look out for the language's interrupts and current meanwhile. */
typedef void (*cumo_yield_hook)(cumo_work work, void *argument, cumo_watch *watch);

void cumo_engine_start(cumo_yield_hook yield);

/* The lock alone, for what needs no call. The second gives up if a call is away, and so may have claims, or if a block
 * is being traced, which must not see or change an element. */
void cumo_engine_lock(void);
bool cumo_engine_try_lock(void);
void cumo_engine_unlock(void);
void cumo_count_open_traces(int change);

/* For a visit that has changed nothing but elements of storage that is on the host alone and has no readers.
 * Such a visit is not counted. */
void cumo_engine_unlock_unchanged(void);

extern _Atomic uint64_t cumo_engine_visits;

/* How often the lock has been taken. While this stays the same, what cumo_engine_try_lock let one see stays true. */
static inline uint64_t
cumo_engine_visit(void)
{
    return atomic_load_explicit(&cumo_engine_visits, memory_order_relaxed);
}

/* `inherits` is what cumo_call_await_blocker just returned, and otherwise false. */
void cumo_call_begin(cumo_call *call, int device, bool inherits);
void cumo_call_end(cumo_call *call);

/* The call that holds the lock. Only a call may ask. */
cumo_call *cumo_call_current(void);

/* Runs long work or a wait without the lock. The work may touch claimed memory and the call's error only. */
void cumo_call_unlocked(cumo_call *call, cumo_work work, void *argument);

/* The same for work that asks cumo_should_stop. False if the call has failed, as it does when the work stops. */
bool cumo_call_stoppable(cumo_call *call, cumo_work work, void *argument);

/* A fork must not copy an array that is half written. While one is pending, no call that has committed itself leaves
 * the lock, which the fork takes. The first function takes the lock too. The second waits for those that are away. */
void cumo_count_pending_forks(int change);
bool cumo_call_await_writes(cumo_call *call);

/* Comes before work so long that it must not be lost to a harmless interrupt. Fails, to be run again by a deputy. */
bool cumo_call_require_deputy(cumo_call *call);

/* For a call that fails while a thread or a device still uses its loans, from number `first` on: keeps them until
 * `has_ended`, which must not wait, has once been true. */
void cumo_call_leave_loans(cumo_call *call, size_t first, bool (*has_ended)(int place, void *user), int place,
                           void *user);

/* Releases those of them whose use has ended, as each call does when it begins. Takes the lock. */
void cumo_release_left_loans(void);

/* The unfinished calls that have left the lock: the only ones whose claims count. */
extern cumo_call *cumo_away_calls;

bool cumo_call_contest_claim(cumo_call *call, cumo_claim *claim) CUMO_RARE;

static inline bool
cumo_call_claim(cumo_call *call, cumo_claim *claim)
{
    if (cumo_away_calls) return cumo_call_contest_claim(call, claim);
    *claim = call->number;
    return true;
}

/* After a call ended as busy: waits for the call that was in its way. Returns whether the call inherited the
 * claims, so that a busy thread cannot starve it. If so, it must begin again at once.
 * An interrupt ends the wait, and becomes the call's error. */
bool cumo_call_await_blocker(cumo_call *call);

/* The rare parts of the functions below, which every op calls many times. */
bool cumo_grow_loans(cumo_call *call) CUMO_RARE;
void cumo_fail_to_allocate(cumo_call *call, size_t bytes) CUMO_RARE;

static inline bool
cumo_reserve_loan(cumo_call *call)
{
    return call->loan_count < call->loan_capacity || cumo_grow_loans(call);
}

/* Allocates a zeroed object, followed by `tail` bytes that are left as they are, and lends it to the caller. */
CUMO_INLINE void *
cumo_new_with_tail(cumo_call *call, size_t bytes, size_t tail, void (*clear)(void *object))
{
    if (!cumo_reserve_loan(call)) return NULL;
    cumo_object *object = cumo_object_allocate(bytes + tail, clear);
    if (!object) return cumo_fail_to_allocate(call, bytes + tail), NULL;
    call->loans[call->loan_count++] = object;
    memset(object + 1, 0, bytes - sizeof *object);
    return object;
}

CUMO_INLINE void *
cumo_new(cumo_call *call, size_t bytes, void (*clear)(void *object))
{
    return cumo_new_with_tail(call, bytes, 0, clear);
}

/* Ends the latest loan by handing its reference to the caller. */
static inline void *
cumo_take_last(cumo_call *call)
{
    return call->loans[--call->loan_count];
}

/* Ends the loans made since the call had `count`. */
void cumo_return_loans(cumo_call *call, size_t count);

/* Keeps an object alive until the call ends. */
static inline void *
cumo_borrow(cumo_call *call, void *object)
{
    if (!object || !cumo_reserve_loan(call)) return NULL;
    call->loans[call->loan_count++] = cumo_retain(object);
    return object;
}

/* Uninitialised memory that lasts until the call ends. */
void *cumo_scratch(cumo_call *call, size_t bytes);

/* A copy of the text in such memory. */
const char *cumo_scratch_text(cumo_call *call, const char *text);

#define cumo_fail(call, ...) cumo_error_fail(&(call)->error, __VA_ARGS__)
#define cumo_fail_null(call, ...) (cumo_error_set(&(call)->error, __VA_ARGS__), NULL)

#endif
