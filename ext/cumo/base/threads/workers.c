#include "base/threads/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/threads/interrupt.h"
#include "base/threads/thread.h"
#include "base/thresholds.h"

/* Jobs come in bursts and waking a thread takes tens of microseconds, so workers linger that long. */
#define LINGER_SPINS 200
#define COPY_PIECE_BYTES CUMO_KIB(512)

static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted;
    atomic_bool taken; /* One job at a time; a second caller works alone. */
    int started;       /* Threads that exist, besides callers. */
    int vacancies;     /* Workers that may still join the job. */
    atomic_int helping;
    atomic_uint generation;
    cumo_task task;
    void *job;
    cumo_watch *watch;
    int64_t count;
    _Atomic int64_t next;
} crew = {.lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER};

static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static int worker_count;

static void
forget_workers(void)
{
    pthread_mutex_init(&crew.lock, NULL);
    pthread_cond_init(&crew.posted, NULL);
    crew.started = crew.vacancies = 0;
    atomic_store(&crew.helping, 0);
    atomic_store(&crew.taken, false);
}

static void
prepare(void)
{
    cpu_set_t allowed;
    long cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    worker_count = cumo_setting.threads > 0 ? cumo_setting.threads : (int)(cores > 0 ? cores : 1);
    pthread_atfork(NULL, NULL, forget_workers);
}

int
cumo_worker_count(void)
{
    pthread_once(&prepared, prepare);
    return worker_count;
}

static void
take_tasks(int worker)
{
    for (int64_t task; (task = atomic_fetch_add(&crew.next, 1)) < crew.count && !cumo_should_stop();)
        crew.task(crew.job, task, worker);
}

static void *
work(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&crew.lock);
        while (crew.vacancies == 0) pthread_cond_wait(&crew.posted, &crew.lock);
        int worker = crew.vacancies--;
        unsigned generation = atomic_load(&crew.generation);
        atomic_fetch_add(&crew.helping, 1);
        pthread_mutex_unlock(&crew.lock);

        cumo_watch_set(crew.watch);
        take_tasks(worker);
        atomic_fetch_sub(&crew.helping, 1);
        for (int i = 0; i < LINGER_SPINS && atomic_load(&crew.generation) == generation; i++) sched_yield();
    }
    return NULL;
}

static void
offer_vacancies(int vacancies)
{
    pthread_mutex_lock(&crew.lock);
    crew.vacancies = vacancies;
    if (vacancies > 0) atomic_fetch_add(&crew.generation, 1);
    pthread_mutex_unlock(&crew.lock);
    for (int i = 0; i < vacancies; i++) pthread_cond_signal(&crew.posted);
}

void
cumo_run_tasks(cumo_task task, void *job, int64_t count)
{
    int helpers = count <= 1 ? 0 : (int)(count < cumo_worker_count() ? count : cumo_worker_count()) - 1;
    if (helpers == 0 || atomic_exchange(&crew.taken, true)) {
        for (int64_t i = 0; i < count && !cumo_should_stop(); i++) task(job, i, 0);
        return;
    }
    while (crew.started < helpers && cumo_thread_start(NULL, work, NULL) == 0) crew.started++;
    crew.watch = cumo_watch_current();
    crew.task = task;
    crew.job = job;
    crew.count = count;
    atomic_store(&crew.next, 0);
    offer_vacancies(helpers);
    take_tasks(0);
    offer_vacancies(0);
    while (atomic_load(&crew.helping) > 0) sched_yield();
    atomic_store(&crew.taken, false);
}

typedef struct {
    char *target;
    const char *source;
    size_t bytes;
} copy_job;

static void
copy_piece(void *job, int64_t piece, int worker)
{
    const copy_job *copy = job;
    size_t start = (size_t)piece * COPY_PIECE_BYTES;
    size_t rest = copy->bytes - start;
    memcpy(copy->target + start, copy->source + start, rest < COPY_PIECE_BYTES ? rest : COPY_PIECE_BYTES);
}

void
cumo_copy_bytes(void *target, const void *source, size_t bytes)
{
    copy_job job = {target, source, bytes};
    cumo_run_tasks(copy_piece, &job, (int64_t)((bytes + COPY_PIECE_BYTES - 1) / COPY_PIECE_BYTES));
}
