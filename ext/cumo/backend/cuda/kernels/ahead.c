#include "backend/cuda/kernels/ahead.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/kernels/compiler.h"
#include "base/arithmetic.h"
#include "base/threads/helper.h"
#include "base/threads/workers.h"

#define MOST_ENTRIES 256
#define MOST_THREADS 16 /* Each compile takes some 100 MB. */

typedef struct entry {
    char *source;
    int architecture;
    enum { WAITING, RUNNING, DONE } state;
    cumo_blob cubin;
    struct entry *next;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t compile_ended = PTHREAD_COND_INITIALIZER;
static entry *oldest;
static int entry_count, thread_count;

/* The link to the entry, or the end of the list. */
static entry **
find(const char *source, int architecture)
{
    entry **link = &oldest;
    while (*link && ((*link)->architecture != architecture || strcmp((*link)->source, source) != 0))
        link = &(*link)->next;
    return link;
}

static entry **
find_first(int state)
{
    entry **link = &oldest;
    while (*link && (int)(*link)->state != state) link = &(*link)->next;
    return link;
}

static cumo_blob
take(entry **link)
{
    entry *taken = *link;
    cumo_blob cubin = taken->cubin;
    *link = taken->next;
    entry_count--;
    free(taken->source);
    free(taken);
    return cubin;
}

static void
compile_all(void *unused)
{
    pthread_mutex_lock(&lock);
    for (entry *own; (own = *find_first(WAITING));) {
        own->state = RUNNING;
        pthread_mutex_unlock(&lock);
        cumo_cuda_source source = {.text = own->source};
        cumo_blob cached = cumo_compiler_look_up(&source, own->architecture);
        if (!cached.bytes) own->cubin = cumo_compile(&source, own->architecture, &(cumo_error){0});
        free(cached.bytes);
        pthread_mutex_lock(&lock);
        own->state = DONE;
        pthread_cond_broadcast(&compile_ended);
    }
    thread_count--;
    pthread_mutex_unlock(&lock);
}

/* The thread that needs the kernels compiles too. */
void
cumo_compile_ahead(char *source, int architecture)
{
    int most_threads = (int)cumo_min(cumo_worker_count() - 1, MOST_THREADS);
    pthread_mutex_lock(&lock);
    if (entry_count == MOST_ENTRIES && *find_first(DONE)) free(take(find_first(DONE)).bytes);
    entry **link = find(source, architecture);
    entry *added = !*link && entry_count < MOST_ENTRIES && most_threads > 0 ? malloc(sizeof *added) : NULL;
    if (added) {
        *(*link = added) = (entry){source, architecture, .state = WAITING};
        entry_count++;
        thread_count += thread_count < most_threads && cumo_start_helper(compile_all);
    } else {
        free(source);
    }
    pthread_mutex_unlock(&lock);
}

bool
cumo_take_compiled_ahead(const char *source, int architecture, cumo_blob *cubin)
{
    pthread_mutex_lock(&lock);
    entry **link;
    while (*(link = find(source, architecture)) && (*link)->state == RUNNING && !cumo_should_stop())
        cumo_wait_briefly(&compile_ended, &lock);
    bool has_ended = !*link || (*link)->state != RUNNING;
    if (*link && has_ended) *cubin = take(link);
    pthread_mutex_unlock(&lock);
    return has_ended;
}
