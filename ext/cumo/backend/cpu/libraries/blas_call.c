/* OpenBLAS's threaded routines recurse with frames of half a megabyte. A Ruby thread's or fiber's stack holds only one
 * or two of them, and they step over its guard page into whatever lies beyond. So they are lent another stack. */
#include "backend/cpu/libraries/blas_call.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/threads/fork.h"
#include "base/thresholds.h"

#define ENOUGH_BYTES CUMO_MIB(7) /* What the library finds on a main thread. */
#define SPARE_BYTES CUMO_MIB(32) /* Only the pages that are touched take memory. */

static pthread_key_t spare_stack;
static bool has_key;
static _Thread_local struct {
    cumo_work work;
    void *argument;
} pending;

/* A fiber runs outside its thread's stack. */
static bool
has_enough_stack(void)
{
    static _Thread_local void *lowest;
    static _Thread_local size_t bytes;
    pthread_attr_t attributes;
    if (!lowest && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &bytes);
        pthread_attr_destroy(&attributes);
    }
    size_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return room >= ENOUGH_BYTES && room <= bytes;
}

static void
unmap(void *stack)
{
    munmap(stack, SPARE_BYTES);
}

static void
create_key(void)
{
    has_key = pthread_key_create(&spare_stack, unmap) == 0;
}

/* It lasts as long as the thread. NULL if there is no room for one. */
static void *
find_spare_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    void *stack = has_key ? pthread_getspecific(spare_stack) : NULL;
    if (stack || !has_key) return stack;
    stack =
        mmap(NULL, SPARE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED) return NULL;
    madvise(stack, SPARE_BYTES, MADV_NOHUGEPAGE);
    if (pthread_setspecific(spare_stack, stack) == 0) return stack;
    unmap(stack);
    return NULL;
}

static void
run_pending(void)
{
    pending.work(pending.argument);
}

static bool
run_on_spare_stack(cumo_work work, void *argument)
{
    ucontext_t here;
    ucontext_t there;
    if (getcontext(&there) != 0) return false;
    there.uc_stack = (stack_t){.ss_sp = find_spare_stack(), .ss_size = SPARE_BYTES};
    if (!there.uc_stack.ss_sp) return false;
    there.uc_link = &here;
    pending.work = work;
    pending.argument = argument;
    makecontext(&there, run_pending, 0);
    return swapcontext(&here, &there) == 0;
}

void
cumo_call_blas(cumo_work work, void *argument)
{
    cumo_fork_forbid();
    if (has_enough_stack() || !run_on_spare_stack(work, argument)) work(argument);
    cumo_fork_allow();
}
