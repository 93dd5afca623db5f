#include "backend/cpu/libraries/lapack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "backend/cpu/libraries/blas_call.h"
#include "backend/jobs/linalg_job.h"
#include "base/settings.h"
#include "base/threads/fork.h"

#define PREFIXES "sdcz"
#define DTYPES 4

#define NAMES(real, complex) {#real, #complex},
static const char *const names[CUMO_LAPACK_FUNCTION_COUNT][2] = {
    CUMO_EACH_LAPACK_FUNCTION(NAMES)[CUMO_LAPACK_hetrf] = {"sytrf", "hetrf"}, [CUMO_LAPACK_stevx] = {"stevx", NULL}};

#define FIVE_WORDS uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t
typedef void (*fortran_function)(FIVE_WORDS, FIVE_WORDS, FIVE_WORDS, FIVE_WORDS);

static void *functions[CUMO_LAPACK_FUNCTION_COUNT][DTYPES];
static bool is_open;

static bool
bind_all(void *library)
{
    for (int i = 0; i < CUMO_LAPACK_FUNCTION_COUNT; i++) {
        for (int type = 0; type < DTYPES && names[i][type / 2]; type++) {
            char symbol[16];
            snprintf(symbol, sizeof symbol, "%c%s_", PREFIXES[type], names[i][type / 2]);
            functions[i][type] = dlsym(library, symbol);
            if (!functions[i][type]) return false;
        }
    }
    return true;
}

static void
open_library(void)
{
    static const char *const files[] = {"libopenblas.so.0", "liblapack.so.3"};
    for (size_t i = 0; cumo_setting.blas && !is_open && i < sizeof files / sizeof *files; i++) {
        void *library = dlopen(files[i], RTLD_NOW | RTLD_LOCAL);
        is_open = library && bind_all(library);
    }
    cumo_fork_guard();
}

bool
cumo_cpu_has_lapack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    return is_open;
}

typedef struct {
    fortran_function function;
    uintptr_t words[CUMO_LAPACK_MOST_ARGUMENTS];
} fortran_call;

static void
call_fortran(void *argument)
{
    const fortran_call *call = argument;
    const uintptr_t *w = call->words;
    call->function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15],
                   w[16], w[17], w[18], w[19]);
}

/* The arguments are followed by the length of each string, which is 1. A callee ignores any words after those. */
void
cumo_lapack_call(cumo_lapack_function function, cumo_dtype dtype, const void *const *arguments)
{
    fortran_call call = {.function = (fortran_function)functions[function][dtype - CUMO_SFLOAT]};
    int count = 0;
    for (int i = 0; i < CUMO_LAPACK_MOST_ARGUMENTS; i++) {
        if (arguments[i]) call.words[count++] = (uintptr_t)arguments[i];
    }
    while (count < CUMO_LAPACK_MOST_ARGUMENTS) call.words[count++] = 1;
    cumo_call_blas(call_fortran, &call);
}
