#include "backend/cuda/graphs/commands.h"

#include <stdlib.h>

#include "backend/cuda/graphs/nodes.h"
#include "backend/cuda/launch.h"
#include "backend/cuda/libraries/cublas.h"
#include "backend/cuda/routines/routine.h"
#include "base/arithmetic.h"
#include "base/stats.h"

#define LANES 4 /* How many nodes that need scratch memory may run side by side. */
#define ALIGNMENT 256

/* A kernel of Cumo's own or of a user's, or all that a library queues for a command. */
typedef struct node {
    cumo_command *command;
    cumo_launch_plan *plans; /* NULL unless the kernel is a generated one. */
    int plan_count;
    cumo_product_plan product; /* Unless the kernel is the product's, all zeros. */
    cumo_loaded_kernel kernel;
    size_t scratch_bytes;
    int lane; /* -1 if it needs no scratch memory. */
    CUgraphNode handle;
    const struct node *last_follower;
} node;

typedef struct {
    size_t bytes, counters; /* The counters come first: see cumo_launch_header. */
    char *address;
    node *last_user;
} lane;

typedef struct {
    int place;
    CUMO_LIST(node) nodes;
    cumo_command *const *commands;
    int command_count;
    cumo_block *scratch;
    CUgraph graph;
    CUgraphExec executable; /* NULL if there is just one node. */
} graph;

static bool
is_own(const node *n)
{
    return n->plans || n->product.product;
}

/* A module that the user has loaded may be unloaded, so its kernels stay out. */
static bool
is_users(const cumo_command *command)
{
    return command->kind == CUMO_COMMAND_LAUNCH && command->job.launch.kernel->source.text;
}

static bool
plan_own_product(const cumo_device *device, const cumo_command *command, cumo_product_plan *plan)
{
    return command->kind == CUMO_COMMAND_PRODUCT &&
           cumo_takes_product(device, &command->job.product, command->allows_tf32, plan);
}

static cumo_cub_routine
routine_of(const cumo_command *command)
{
    switch (command->kind) {
    case CUMO_COMMAND_SORT: return cumo_cub_sort;
    case CUMO_COMMAND_SCAN: return cumo_cub_scan;
    case CUMO_COMMAND_HISTOGRAM: return cumo_cub_histogram;
    case CUMO_COMMAND_GROUP_SUM: return cumo_cub_group_sum;
    default: return NULL;
    }
}

static bool
find_product_plan(cumo_call *call, int place, const cumo_command *command, const cumo_gemm_plan **plan)
{
    return cumo_cublas_find_plan(call, place, &command->job.product, command->allows_tf32, plan);
}

/* A product that has no plan is large enough to hide its launch, or takes memory in ways that a graph cannot. */
static bool
accepts(cumo_call *call, int place, const cumo_command *command, bool *accepts)
{
    const cumo_device *device = cumo_device_find(place, &call->error);
    if (!device) return false;
    *accepts = command->kind == CUMO_COMMAND_KERNEL || is_users(command) ||
               plan_own_product(device, command, &(cumo_product_plan){0});
    if (*accepts) return true;
    const cumo_gemm_plan *plan = NULL;
    if (command->kind == CUMO_COMMAND_PRODUCT && !find_product_plan(call, place, command, &plan)) return false;
    *accepts = !command->moves && (plan || routine_of(command));
    return true;
}

static void
destroy(void *pointer)
{
    graph *g = pointer;
    cumo_device_enter_to_release(g->place);
    if (g->executable) cumo_driver.cuGraphExecDestroy(g->executable);
    if (g->graph) cumo_driver.cuGraphDestroy(g->graph);
    CUMO_EACH (n, g->nodes) {
        if (n->kernel.module) n->kernel.module->users--;
        free(n->plans);
    }
    cumo_pool_release(g->scratch);
    free(g->nodes.items);
    free(g);
}

static bool
list_kernels(cumo_call *call, graph *g, const cumo_device *device, cumo_command *command)
{
    const cumo_phases *phases = &command->job.kernel;
    for (int first = 0; first < phases->count;) {
        cumo_launch_plan plans[CUMO_MOST_PHASES];
        int count = cumo_plan_phases(plans, phases, first, device->multiprocessors);
        node *n = cumo_list_add(call, &g->nodes);
        if (!n) return false;
        *n = (node){command, malloc((size_t)count * sizeof *plans), count, .scratch_bytes = plans->partial_bytes};
        if (!n->plans) return cumo_fail(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a graph");
        for (int i = 0; i < count; i++) n->plans[i] = plans[i];
        first += count;
    }
    return true;
}

static bool
list_library(cumo_call *call, graph *g, const cumo_device *device, cumo_command *command)
{
    const cumo_gemm_plan *plan = NULL;
    cumo_cub_context context = {.stream = device->stream};
    bool is_known = routine_of(command) ? cumo_cub_call(call, device, routine_of(command), &context, &command->job)
                                        : find_product_plan(call, g->place, command, &plan);
    node *n = is_known ? cumo_list_add(call, &g->nodes) : NULL;
    if (n)
        *n = (node){command,
                    .scratch_bytes = plan ? cumo_gemm_plan_workspace(plan) : cumo_max(context.scratch_bytes, 1)};
    return n != NULL;
}

static bool
list_nodes(cumo_call *call, graph *g, const cumo_device *device, cumo_command *command)
{
    cumo_product_plan plan = {0};
    if (command->kind == CUMO_COMMAND_KERNEL) return list_kernels(call, g, device, command);
    if (!is_users(command) && !plan_own_product(device, command, &plan)) return list_library(call, g, device, command);
    node *n = cumo_list_add(call, &g->nodes);
    if (n) *n = (node){command, .product = plan, .scratch_bytes = plan.partial_bytes};
    return n != NULL;
}

static bool
load_kernels(cumo_call *call, graph *g, const cumo_device *device)
{
    CUMO_EACH (n, g->nodes) {
        if (!is_own(n)) continue;
        if (!(n->plans ? cumo_kernel_for(call, device, n->plans, n->plan_count, &n->kernel)
                       : cumo_product_kernel_for(call, device, &n->product, &n->kernel)))
            return false;
        n->kernel.module->users++;
    }
    return true;
}

static size_t
aligned(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static bool
lay_out_scratch(cumo_call *call, graph *g, const cumo_device *device, lane *lanes)
{
    int users = 0;
    CUMO_EACH (n, g->nodes) {
        n->lane = n->scratch_bytes > 0 ? users++ % LANES : -1;
        if (n->lane < 0) continue;
        lane *own = &lanes[n->lane];
        own->bytes = (size_t)cumo_max((int64_t)own->bytes, (int64_t)aligned(n->scratch_bytes));
        size_t counters = n->plans ? (size_t)n->plans->blocks : n->product.blocks;
        own->counters = (size_t)cumo_max((int64_t)own->counters, (int64_t)aligned(counters * sizeof(uint32_t)));
    }
    size_t bytes = 0;
    for (int i = 0; i < LANES; i++) bytes += lanes[i].counters + lanes[i].bytes;
    if (bytes == 0) return true;
    g->scratch = cumo_memory_acquire(call, g->place, bytes);
    if (!g->scratch) return false;
    char *next = g->scratch->address;
    for (int i = 0; i < LANES; i++) {
        lanes[i].address = next + lanes[i].counters;
        next = lanes[i].address + lanes[i].bytes;
    }
    return CUMO_DRIVER(&call->error, cuMemsetD32Async, (CUdeviceptr)g->scratch->address, 0, bytes / sizeof(uint32_t),
                       device->stream);
}

/* It has a stream of its own, so that no other thread's use of the device's can end up in it, or end it. */
static CUgraph
capture(cumo_call *call, const cumo_device *device, const node *n, void *scratch)
{
    static CUstream streams[CUMO_MAX_DEVICES];
    const cumo_command *command = n->command;
    const cumo_gemm_plan *plan = NULL;
    cumo_device capturing = *device;
    CUstream *stream = &streams[device->number];
    if ((!routine_of(command) && !find_product_plan(call, device->number, command, &plan)) ||
        (!*stream && !CUMO_DRIVER(&call->error, cuStreamCreate, stream, CU_STREAM_NON_BLOCKING)) ||
        !CUMO_DRIVER(&call->error, cuStreamBeginCapture, *stream, CU_STREAM_CAPTURE_MODE_RELAXED))
        return NULL;
    capturing.stream = *stream;
    cumo_cub_context context = {*stream, scratch, n->scratch_bytes};
    bool queued = plan ? cumo_cublas_run_plan(call, &capturing, plan, &command->job.product, scratch)
                       : cumo_cub_call(call, device, routine_of(command), &context, &command->job);
    CUgraph captured = NULL;
    if (CUMO_DRIVER(&call->error, cuStreamEndCapture, *stream, &captured) && queued) return captured;
    if (captured) cumo_driver.cuGraphDestroy(captured);
    return NULL;
}

static void
describe(const node *n, cumo_kernel_launch *launch, uint64_t *words)
{
    if (n->plans) {
        cumo_describe_launch(launch, n->kernel, n->plans, n->plan_count, words);
    } else {
        cumo_describe_product(launch, n->kernel, &n->product, words);
    }
}

static void
lend_scratch(node *n, const lane *own)
{
    *(n->plans ? &n->plans->header.partials : &n->product.partials) = own->address;
    *(n->plans ? &n->plans->header.arrivals : &n->product.arrivals) = (cumo_uint32 *)(own->address - own->counters);
}

static bool
add_node(cumo_call *call, graph *g, const cumo_device *device, node *n, const lane *own)
{
    if (is_own(n)) {
        cumo_kernel_launch launch;
        uint64_t words[CUMO_MAX_PARAMETER_WORDS];
        if (own) lend_scratch(n, own);
        describe(n, &launch, words);
        return cumo_node_add(g->graph, &launch, &n->handle, &call->error);
    }
    if (is_users(n->command)) {
        cumo_users_launch launch;
        cumo_describe_users_launch(&launch, g->place, &n->command->job.launch);
        return CUMO_DRIVER(&call->error, cuGraphAddKernelNode, &n->handle, g->graph, NULL, 0, &launch.node);
    }
    CUgraph child = capture(call, device, n, own ? own->address : NULL);
    bool added = child && CUMO_DRIVER(&call->error, cuGraphAddChildGraphNode, &n->handle, g->graph, NULL, 0, child);
    if (child) cumo_driver.cuGraphDestroy(child);
    return added;
}

/* The earlier node may be NULL, or one that the later follows already. */
static bool
follow(cumo_call *call, const graph *g, const cumo_device *device, node *earlier, const node *later)
{
    if (!earlier || earlier->last_follower == later) return true;
    earlier->last_follower = later;
    return cumo_node_follow(device, g->graph, earlier->handle, later->handle, is_own(earlier) && is_own(later),
                            &call->error);
}

/* A command's nodes form a chain, and so do effects. Commands before the graph have ended when it starts. */
static bool
add_nodes(cumo_call *call, graph *g, const cumo_device *device, lane *lanes)
{
    int first = g->commands[0]->number;
    node **ends = (node **)cumo_scratch(call, (size_t)g->command_count * sizeof(node *));
    node *last_effect = NULL;
    if (!ends) return false;
    CUMO_EACH (n, g->nodes) {
        lane *own = n->lane >= 0 ? &lanes[n->lane] : NULL;
        bool goes_on = n > g->nodes.items && n[-1].command == n->command;
        if (!add_node(call, g, device, n, own) || !follow(call, g, device, goes_on ? n - 1 : NULL, n) ||
            !follow(call, g, device, own ? own->last_user : NULL, n) ||
            !follow(call, g, device, n->command->is_effect ? last_effect : NULL, n))
            return false;
        CUMO_EACH (number, n->command->dependencies) {
            if (!goes_on && *number >= first && !follow(call, g, device, ends[*number - first], n)) return false;
        }
        if (own) own->last_user = n;
        if (n->command->is_effect) last_effect = n;
        ends[n->command->number - first] = n;
        n->command->has_changed = false;
    }
    return true;
}

static bool
build(cumo_call *call, graph *g)
{
    const cumo_device *device = cumo_device_enter(g->place, &call->error);
    if (!device) return false;
    for (int i = 0; i < g->command_count; i++) {
        if (!list_nodes(call, g, device, g->commands[i])) return false;
    }
    if (!load_kernels(call, g, device)) return false;
    lane lanes[LANES] = {{0}};
    return g->nodes.count == 1 ||
           (cumo_device_enter(g->place, &call->error) && lay_out_scratch(call, g, device, lanes) &&
            CUMO_DRIVER(&call->error, cuGraphCreate, &g->graph, 0) && add_nodes(call, g, device, lanes) &&
            CUMO_DRIVER(&call->error, cuGraphInstantiateWithFlags, &g->executable, g->graph, 0));
}

static void *
make(cumo_call *call, int place, cumo_command *const *commands, int count)
{
    graph *g = malloc(sizeof *g);
    if (!g) return cumo_fail_null(call, CUMO_ERROR_HOST_MEMORY, "out of host memory for a graph");
    *g = (graph){place, .commands = commands, .command_count = count};
    if (build(call, g)) return g;
    destroy(g);
    return NULL;
}

static bool
update_users_kernel(cumo_call *call, const graph *g, const node *n)
{
    if (!cumo_command_renew_checks(call, g->place, n->command)) return false;
    if (!n->command->has_changed) return true;
    cumo_users_launch launch;
    cumo_describe_users_launch(&launch, g->place, &n->command->job.launch);
    n->command->has_changed =
        !CUMO_DRIVER(&call->error, cuGraphExecKernelNodeSetParams, g->executable, n->handle, &launch.node);
    return !n->command->has_changed;
}

static bool
run(cumo_call *call, void *pointer)
{
    const graph *g = pointer;
    if (!g->executable) return cumo_command_run(call, g->place, g->commands[0]);
    const cumo_device *device = cumo_device_enter(g->place, &call->error);
    if (!device) return false;
    CUMO_EACH (n, g->nodes) {
        if (is_users(n->command) && !update_users_kernel(call, g, n)) return false;
        if (!is_own(n) || !n->command->has_changed) continue;
        cumo_kernel_launch launch;
        uint64_t words[CUMO_MAX_PARAMETER_WORDS];
        describe(n, &launch, words);
        if (!cumo_node_update(g->executable, n->handle, &launch, &call->error)) return false;
        n->command->has_changed = n + 1 < g->nodes.items + g->nodes.count && n[1].command == n->command;
    }
    cumo_stats.launches += (uint64_t)g->nodes.count;
    cumo_stats.device_launches += (uint64_t)g->nodes.count;
    __atomic_add_fetch(&cumo_stats.graph_launches, 1, __ATOMIC_RELAXED);
    return CUMO_DRIVER(&call->error, cuGraphLaunch, g->executable, device->stream);
}

const cumo_graph_functions cumo_cuda_graphs = {accepts, make, run, destroy};
