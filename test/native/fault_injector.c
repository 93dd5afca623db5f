/* Makes Cumo's own calls to the allocator and to NVIDIA's libraries fail or dawdle, and counts them.
 * It takes over entries in cumo.so's table of imports, so Ruby and the libraries themselves are left alone. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <ruby.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stand_in_cuda.h"
#undef strdup

enum { MOST_FUNCTIONS = 256, MOST_FRAMES = 64, MOST_ITEMS = 1 << 18, DRIVER_NO_MEMORY = 2, DRIVER_UNKNOWN = 999 };
#define CALLER ((word)__builtin_return_address(0))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static word engine_start, engine_end; /* The CUDA runtime is linked in after the engine. */
static bool has_stand_in;

static bool
is_engine(word address)
{
    return address >= engine_start && address < engine_end;
}

/* Which call to fail: the first whose chain of callers has not had its turn. */

static struct {
    bool is_armed, fails_host;
    enum { RELENTLESS, SINGLE, SHORTAGE } mode;
    int depth;
    const char *victim;
    word chain[MOST_FRAMES], tried[MOST_ITEMS];
    int length, tried_count;
} trial;

static bool
is_first_visit(void)
{
    void *frames[MOST_FRAMES];
    word chain[MOST_FRAMES];
    word checksum = 0;
    int length = 0;
    for (int i = 0, count = backtrace(frames, MOST_FRAMES); i < count && length < trial.depth; i++) {
        if (is_engine((word)frames[i])) checksum = checksum * 1000003 + (chain[length++] = (word)frames[i]);
    }
    for (int i = 0; i < trial.tried_count; i++) {
        if (trial.tried[i] == checksum) return false;
    }
    if (trial.tried_count == MOST_ITEMS) abort();
    trial.tried[trial.tried_count++] = checksum;
    memcpy(trial.chain, chain, (size_t)(trial.length = length) * sizeof *chain);
    return true;
}

/* Nothing can be done if the way to recover from a failure fails too, so those calls fail only as a trial's first. */
static bool
is_due(const char *name, bool allocates)
{
    if (trial.mode == SHORTAGE) return allocates && (trial.victim ? trial.victim == name : is_first_visit());
    bool may_recover = strstr(name, "Record") || strstr(name, "Synchronize");
    return (!trial.victim || (trial.mode == RELENTLESS && !may_recover)) && is_first_visit();
}

static bool
should_fail(const char *name, bool allocates)
{
    pthread_mutex_lock(&lock);
    bool fails = trial.is_armed && is_due(name, allocates);
    if (fails) trial.victim = name;
    pthread_mutex_unlock(&lock);
    return fails;
}

/* Host memory. */

static struct {
    void *address;
    word caller;
} blocks[MOST_ITEMS];
static int block_count;

static bool
refuses(const char *name, word caller)
{
    bool fails = trial.fails_host && is_engine(caller) && should_fail(name, true);
    if (fails) errno = ENOMEM;
    return fails;
}

static void *
remember(void *address, word caller)
{
    if (!address || !is_engine(caller)) return address;
    pthread_mutex_lock(&lock);
    if (block_count == MOST_ITEMS) abort();
    blocks[block_count].address = address;
    blocks[block_count++].caller = caller;
    pthread_mutex_unlock(&lock);
    return address;
}

static void
forget(const void *address)
{
    pthread_mutex_lock(&lock);
    int i = block_count - 1;
    while (i >= 0 && blocks[i].address != address) i--;
    if (i >= 0) blocks[i] = blocks[--block_count];
    pthread_mutex_unlock(&lock);
}

#define DEFINE_ALLOCATOR(name, parameters, arguments)                            \
    static void *own_##name parameters                                           \
    {                                                                            \
        return refuses(#name, CALLER) ? NULL : remember(name arguments, CALLER); \
    }
DEFINE_ALLOCATOR(malloc, (size_t bytes), (bytes))
DEFINE_ALLOCATOR(calloc, (size_t count, size_t bytes), (count, bytes))
DEFINE_ALLOCATOR(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
DEFINE_ALLOCATOR(strdup, (const char *text), (text))
DEFINE_ALLOCATOR(strndup, (const char *text, size_t bytes), (text, bytes))

static void *
own_realloc(void *address, size_t bytes)
{
    if (refuses("realloc", CALLER)) return NULL;
    forget(address);
    return remember(realloc(address, bytes), CALLER);
}

static int
own_posix_memalign(void **address, size_t alignment, size_t bytes)
{
    int status = refuses("posix_memalign", CALLER) ? ENOMEM : posix_memalign(address, alignment, bytes);
    if (status == 0) remember(*address, CALLER);
    return status;
}

static void
own_free(void *address)
{
    forget(address);
    free(address);
}

static FILE *
own_open_memstream(char **text, size_t *size)
{
    return refuses("open_memstream", CALLER) ? NULL : open_memstream(text, size);
}

static int
own_pthread_create(pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *), void *argument)
{
    return refuses("pthread_create", CALLER) ? EAGAIN : pthread_create(thread, options, run, argument);
}

/* NVIDIA's functions. None has more arguments than these, and a callee ignores those that it does not have. */

#define SEVEN(F, p) F(p##0), F(p##1), F(p##2), F(p##3), F(p##4), F(p##5), F(p##6)
#define WORDS(F) SEVEN(F, a), SEVEN(F, b), SEVEN(F, c), SEVEN(F, d)
#define PARAMETER(name) word name
#define ARGUMENT(name) name
typedef word (*any_function)(WORDS(PARAMETER), double x, double y);

static struct {
    char name[64];
    any_function real;
    long successes;
} functions[MOST_FUNCTIONS];
static int function_count;
static pid_t cuda_process;

static word
forward(int number, const word *a, double x, double y)
{
    if (has_stand_in) return stand_in_call(functions[number].name, a);
#define NEXT_SEVEN(i) a[i], a[(i) + 1], a[(i) + 2], a[(i) + 3], a[(i) + 4], a[(i) + 5], a[(i) + 6]
    return functions[number].real(NEXT_SEVEN(0), NEXT_SEVEN(7), NEXT_SEVEN(14), NEXT_SEVEN(21), x, y);
}

static struct {
    char prefix[64];
    _Atomic long milliseconds, arrivals;
} slow;

/* A change of the delay also reaches the calls that are waiting. */
static void
dawdle(const char *name)
{
    if (slow.milliseconds == 0 || strstr(name, slow.prefix) != name) return;
    slow.arrivals++;
    for (long waited = 0; waited < slow.milliseconds; waited++) usleep(1000);
}

/* A function that gives something back does so even when it reports a failure: no caller could do more. */
static word
intercept(int number, const word *arguments, double x, double y)
{
    const char *name = functions[number].name;
    if (strcmp(name, "cuInit") == 0 && !cuda_process) cuda_process = getpid();
    if (name[0] == 'c' && cuda_process && cuda_process != getpid()) {
        fprintf(stderr, "a forked child called %s\n", name);
        _exit(EXIT_FAILURE);
    }
    if (strstr(name, "String") || strstr(name, "GetError")) return forward(number, arguments, x, y);

    dawdle(name);
    bool allocates = strstr(name, "Alloc");
    bool releases = strcasestr(name, "destroy") || strstr(name, "Free") || strstr(name, "Unload");
    bool fails = should_fail(name, allocates);
    word status = fails && !releases ? 1 : forward(number, arguments, x, y);
    if ((int)status == 0) __atomic_fetch_add(&functions[number].successes, 1, __ATOMIC_RELAXED);
    bool is_driver = name[2] >= 'A' && name[2] <= 'Z';
    return !fails ? status : allocates ? DRIVER_NO_MEMORY : is_driver ? DRIVER_UNKNOWN : 1;
}

#define FOUR(F, p) F(p##0) F(p##1) F(p##2) F(p##3)
#define SIXTEEN(F, p) FOUR(F, p##0) FOUR(F, p##1) FOUR(F, p##2) FOUR(F, p##3)
#define SIXTY_FOUR(F, p) SIXTEEN(F, p##0) SIXTEEN(F, p##1) SIXTEEN(F, p##2) SIXTEEN(F, p##3)
#define EACH_WRAPPER(F) SIXTY_FOUR(F, 0) SIXTY_FOUR(F, 1) SIXTY_FOUR(F, 2) SIXTY_FOUR(F, 3)
#define NUMBER(digits) wrapper_number_##digits,
#define DEFINE_WRAPPER(digits)                                                      \
    static word wrapper_##digits(WORDS(PARAMETER), double x, double y)              \
    {                                                                               \
        return intercept(wrapper_number_##digits, (word[]){WORDS(ARGUMENT)}, x, y); \
    }
#define WRAPPER(digits) wrapper_##digits,
enum { EACH_WRAPPER(NUMBER) };
EACH_WRAPPER(DEFINE_WRAPPER)
static const any_function wrappers[MOST_FUNCTIONS] = {EACH_WRAPPER(WRAPPER)};

static bool
is_nvidias(const char *name)
{
    return strncmp(name, "cu", 2) == 0 || strncmp(name, "nvrtc", strlen("nvrtc")) == 0;
}

static void *
own_dlopen(const char *path, int flags)
{
    if (!has_stand_in || !path || !(strstr(path, "libcu") || strstr(path, "libnvrtc"))) return dlopen(path, flags);
    return is_engine(CALLER) ? functions : NULL; /* The CUDA runtime must not take a stand-in's memory to a card. */
}

static void *
own_dlsym(void *library, const char *name)
{
    if (!is_engine(CALLER) || !is_nvidias(name)) return dlsym(library, name);
    void *real = has_stand_in ? library : dlsym(library, name);
    /* A stand-in cannot know a kernel's parameters, so it plays a driver too old to tell them. */
    if (!real || (has_stand_in && strcmp(name, "cuFuncGetParamInfo") == 0)) return NULL;
    pthread_mutex_lock(&lock);
    int number = 0;
    while (number < function_count && strcmp(functions[number].name, name) != 0) number++;
    if (number == MOST_FUNCTIONS) abort();
    if (number == function_count) snprintf(functions[function_count++].name, sizeof functions->name, "%s", name);
    functions[number].real = (any_function)real;
    pthread_mutex_unlock(&lock);
    return (void *)wrappers[number];
}

/* The Ruby side, which test/faults/injector.rb describes. */

static VALUE
watch(VALUE self, VALUE start, VALUE end, VALUE stand_in)
{
    backtrace(&(void *){NULL}, 1); /* Its first call loads a library. */
    engine_start = NUM2ULL(start);
    engine_end = NUM2ULL(end);
    has_stand_in = RTEST(stand_in);
    return Qnil;
}

static VALUE
take_over(VALUE self, VALUE name, VALUE entry)
{
#define OWN(name)                 \
    {                             \
#name, (void *)own_##name \
    }
    static const struct {
        const char *name;
        void *function;
    } own[] = {OWN(malloc),         OWN(calloc), OWN(aligned_alloc),  OWN(strdup),         OWN(strndup), OWN(realloc),
               OWN(posix_memalign), OWN(free),   OWN(open_memstream), OWN(pthread_create), OWN(dlopen),  OWN(dlsym)};
    word address = NUM2ULL(entry);
    for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
        if (strcmp(own[i].name, StringValueCStr(name)) != 0) continue;
        if (mprotect((void *)(address & -(word)getpagesize()), 1, PROT_READ | PROT_WRITE) != 0) rb_sys_fail("mprotect");
        *(void **)address = own[i].function;
    }
    return Qnil;
}

static VALUE
plan(VALUE self, VALUE fails_host, VALUE mode, VALUE depth)
{
    trial.fails_host = RTEST(fails_host);
    trial.mode = NUM2INT(mode);
    trial.depth = NUM2INT(depth);
    trial.tried_count = 0;
    return Qnil;
}

static VALUE
arm(VALUE self)
{
    trial.victim = NULL;
    trial.is_armed = true;
    return Qnil;
}

static VALUE
disarm(VALUE self)
{
    pthread_mutex_lock(&lock);
    trial.is_armed = false;
    pthread_mutex_unlock(&lock);
    if (!trial.victim) return Qnil;
    VALUE fault = rb_ary_new_from_args(1, rb_str_new_cstr(trial.victim));
    for (int i = 0; i < trial.length; i++) rb_ary_push(fault, ULL2NUM(trial.chain[i]));
    return fault;
}

static VALUE
delay(VALUE self, VALUE prefix, VALUE milliseconds)
{
    snprintf(slow.prefix, sizeof slow.prefix, "%s", StringValueCStr(prefix));
    slow.arrivals = 0;
    slow.milliseconds = NUM2LONG(milliseconds);
    return Qnil;
}

static VALUE
has_delayed(VALUE self)
{
    return slow.arrivals > 0 ? Qtrue : Qfalse;
}

static VALUE
block_owners(VALUE self)
{
    VALUE callers = rb_ary_new();
    for (int i = 0; i < block_count; i++) rb_ary_push(callers, ULL2NUM(blocks[i].caller));
    return callers;
}

static VALUE
successes(VALUE self)
{
    VALUE counts = rb_hash_new();
    for (int i = 0; i < function_count; i++)
        rb_hash_aset(counts, rb_str_new_cstr(functions[i].name), LONG2NUM(functions[i].successes));
    return counts;
}

static void
free_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

void
Init_fault_injector(void)
{
    VALUE native = rb_define_module_under(rb_define_module("Faults"), "Native");
    rb_define_singleton_method(native, "watch", watch, 3);
    rb_define_singleton_method(native, "take_over", take_over, 2);
    rb_define_singleton_method(native, "plan", plan, 3);
    rb_define_singleton_method(native, "arm", arm, 0);
    rb_define_singleton_method(native, "disarm", disarm, 0);
    rb_define_singleton_method(native, "delay", delay, 2);
    rb_define_singleton_method(native, "delayed?", has_delayed, 0);
    rb_define_singleton_method(native, "block_owners", block_owners, 0);
    rb_define_singleton_method(native, "successes", successes, 0);
    pthread_atfork(NULL, NULL, free_lock);
}
