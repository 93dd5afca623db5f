#include "backend/cuda/libraries/convolution.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "backend/cuda/kernels/disk_cache.h"
#include "backend/cuda/libraries/cudnn_plans.h"
#include "backend/cuda/routines/convolution_repair.h"
#include "backend/profile.h"
#include "base/thresholds.h"
#include "memory/storage.h"

#define CHOICES 1024 /* Beyond this many, the one used longest ago is forgotten. */
#define CANDIDATES 12
#define SMALLEST_TIMED 1e7 /* Multiplications. Below this, any algorithm takes about as long as its launch. */
#define CLOSE_SECOND 1.25  /* A candidate this near to the best is timed again. */
#define CLOSER_LOOKS 4
#define CONTEST_SECONDS 2 /* No run starts later. The likeliest candidates go first. */
#define WORKSPACE_ALLOWANCE CUMO_MIB(256)
#define WORKSPACE_PER_BYTE 8 /* On top of the allowance, for each byte of the tensors. */

/* Without padding, because it is compared as bytes. */
typedef struct {
    cumo_windows windows;
    int32_t operation, dtype, device;
    int16_t allows_tf32, is_timed;
} problem;

typedef struct {
    uint64_t checksum, last_use;
    problem problem;
    cumo_cudnn_plan plan;
} choice;

static choice choices[CHOICES];
static int choice_count;
static uint64_t uses;

/* Guards the planning handles. It is never held together with the engine lock. */
static pthread_mutex_t planning_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    const cumo_neural_job *job;
    const problem *problem;
    const cumo_device *device;
    void *handle;
    cumo_error *error;
    cumo_cudnn_plan plans[CANDIDATES];
    int count, winner;
    cumo_block *workspace;
} contest;

static void
make_plans(void *argument)
{
    contest *c = argument;
    cumo_cudnn_demands demands = {.allows_tf32 = c->problem->allows_tf32,
                                  .is_plain = !c->problem->is_timed,
                                  .most_workspace = WORKSPACE_ALLOWANCE + WORKSPACE_PER_BYTE * (size_t)c->job->bytes};
    if (!cumo_lock_unless_stopped(&planning_lock)) return;
    c->count =
        cumo_cudnn_plans_make(c->handle, c->job, demands, c->plans, c->problem->is_timed ? CANDIDATES : 1, c->error);
    pthread_mutex_unlock(&planning_lock);
}

static bool
run_plan(const cumo_device *device, void *handle, const cumo_cudnn_plan *plan, const cumo_neural_job *job,
         const cumo_block *workspace, cumo_error *error)
{
    if (!cumo_cudnn_plan_run(handle, plan, job, workspace->address, error)) return false;
    /* Some plain algorithms for the weights' gradient pad the other gradient with zeros, which a NaN in x then meets.
     */
    bool spreads_nan = plan->mixes_windows || job->operation == CUMO_NEURAL_CONV_GRAD_W;
    const char *failure = spreads_nan ? cumo_cuda_repair_convolution(device->stream, job) : NULL;
    return !failure || cumo_error_fail(error, CUMO_ERROR_CUDA, "a convolution failed: %s", failure);
}

/* The milliseconds of one run, or infinity if it fails. */
static float
time_plan(const contest *c, int candidate, const CUevent *events)
{
    float milliseconds = 0;
    cumo_error error = {0};
    CUstream stream = c->device->stream;
    bool ran = CUMO_DRIVER(&error, cuEventRecord, events[0], stream) &&
               run_plan(c->device, c->handle, &c->plans[candidate], c->job, c->workspace, &error) &&
               CUMO_DRIVER(&error, cuEventRecord, events[1], stream) &&
               CUMO_DRIVER(&error, cuEventSynchronize, events[1]) &&
               CUMO_DRIVER(&error, elapsed_time, &milliseconds, events[0], events[1]);
    return ran ? milliseconds : INFINITY;
}

static bool
may_start_run(double deadline)
{
    return cumo_now() < deadline && !cumo_should_stop();
}

/* A plan's first run loads its kernels, so each runs twice. Those close to the best then run some more. */
static void
race(contest *c, const CUevent *events)
{
    float times[CANDIDATES];
    for (int i = 0; i < CANDIDATES; i++) times[i] = INFINITY;
    double deadline = cumo_now() + CONTEST_SECONDS;
    for (int round = 0; round <= CLOSER_LOOKS; round++) {
        for (int i = 0; i < c->count && may_start_run(deadline); i++) {
            if (round > 0 && times[i] > CLOSE_SECOND * times[c->winner]) continue;
            if (round == 0) times[i] = time_plan(c, i, events);
            if (may_start_run(deadline)) times[i] = fminf(times[i], time_plan(c, i, events));
            if (times[i] < times[c->winner]) c->winner = i;
        }
    }
}

static void
time_plans(void *argument)
{
    contest *c = argument;
    CUevent events[2] = {0};
    if (!cumo_lock_unless_stopped(&planning_lock)) return;
    if (CUMO_DRIVER(c->error, cuEventCreate, &events[0], CU_EVENT_DEFAULT) &&
        CUMO_DRIVER(c->error, cuEventCreate, &events[1], CU_EVENT_DEFAULT)) {
        race(c, events);
    }
    pthread_mutex_unlock(&planning_lock);
    for (int i = 0; i < 2; i++) {
        if (events[i]) cumo_driver.cuEventDestroy(events[i]);
    }
}

static cumo_block *
acquire_workspace(cumo_call *call, int place, const cumo_cudnn_plan *plan)
{
    return cumo_memory_acquire(call, place, plan->workspace_bytes > 0 ? plan->workspace_bytes : 1);
}

/* Finds a workspace that serves every candidate. While memory is short, the greediest drops out. */
static bool
share_workspace(cumo_call *call, contest *c)
{
    for (;;) {
        cumo_cudnn_plan *greediest = c->plans;
        for (int i = 1; i < c->count; i++) {
            if (c->plans[i].workspace_bytes > greediest->workspace_bytes) greediest = &c->plans[i];
        }
        c->workspace = acquire_workspace(call, c->device->number, greediest);
        if (c->workspace || c->count == 1 || !cumo_error_lacks_memory(&call->error)) return c->workspace != NULL;
        call->error.kind = CUMO_OK;
        cumo_cudnn_plan_destroy(greediest);
        *greediest = c->plans[--c->count];
    }
}

static bool
choose_plan(cumo_call *call, const cumo_neural_job *job, const problem *p, cumo_cudnn_plan *plan)
{
    contest c = {
        .job = job, .problem = p, .handle = cumo_cudnn_planning_handle(call, p->device), .error = &call->error};
    c.device = c.handle ? cumo_device_enter(p->device, c.error) : NULL;
    if (!c.device) return false;

    double began = cumo_now();
    bool is_contest = cumo_call_stoppable(call, make_plans, &c) && c.count > 1;
    if (is_contest && share_workspace(call, &c) && cumo_wait_for(call, p->device))
        cumo_call_stoppable(call, time_plans, &c);
    cumo_pool_release(c.workspace);
    cumo_profile_note(call, CUMO_ACTIVITY_LOAD, began);

    bool chose = call->error.kind == CUMO_OK;
    *plan = c.plans[c.winner];
    for (int i = 0; i < c.count; i++) {
        if (!chose || i != c.winner) cumo_cudnn_plan_destroy(&c.plans[i]);
    }
    return chose;
}

static choice *
vacate_choice(void)
{
    if (choice_count < CHOICES) return &choices[choice_count++];
    choice *stalest = choices;
    for (choice *known = choices; known < choices + CHOICES; known++) {
        if (known->last_use < stalest->last_use) stalest = known;
    }
    cumo_cudnn_plan_destroy(&stalest->plan);
    return stalest;
}

/* Valid until the engine lock is left. */
static choice *
choice_for(cumo_call *call, int place, const cumo_neural_job *job)
{
    problem p = {.windows = job->windows,
                 .operation = job->operation,
                 .dtype = job->dtype,
                 .device = place,
                 .allows_tf32 = job->dtype == CUMO_SFLOAT && call->allows_tf32,
                 .is_timed = !job->is_deterministic && cumo_convolution_work(&job->windows) >= SMALLEST_TIMED};
    uint64_t checksum = cumo_checksum(0, &p, sizeof p);
    for (choice *known = choices; known < choices + choice_count; known++) {
        if (known->checksum == checksum && memcmp(&known->problem, &p, sizeof p) == 0) return known;
    }
    cumo_cudnn_plan plan;
    if (!choose_plan(call, job, &p, &plan)) return NULL;
    choice *made = vacate_choice();
    *made = (choice){.checksum = checksum, .problem = p, .plan = plan};
    return made;
}

bool
cumo_cuda_convolve(cumo_call *call, int place, void *handle, const cumo_neural_job *job)
{
    choice *chosen = choice_for(call, place, job);
    if (!chosen) return false;
    chosen->last_use = ++uses;
    cumo_block *workspace = acquire_workspace(call, place, &chosen->plan);
    const cumo_device *device = workspace ? cumo_device_enter(place, &call->error) : NULL;
    bool ran = device && run_plan(device, handle, &chosen->plan, job, workspace, &call->error);
    cumo_pool_release(workspace);
    return ran;
}
