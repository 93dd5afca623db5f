#include "backend/cuda/graphs/nodes.h"

#include <string.h>

#define FIRST_TO_OVERLAP 90 /* As in the kernels' entry, which kernels/codegen.c writes. */

void
cumo_describe_launch(cumo_kernel_launch *launch, cumo_loaded_kernel kernel, const cumo_launch_plan *plans, int count,
                     uint64_t *words)
{
    *launch = (cumo_kernel_launch){kernel, .blocks = (unsigned)plans->blocks, .splits = (unsigned)plans->splits};
    for (int i = 0; i < count; i++) {
        launch->parameters[i] = words + launch->word_count;
        launch->word_count = (int)(cumo_plan_pack(&plans[i], words + launch->word_count) - words);
        launch->accesses += plans[i].program->size * plans[i].program->access_count;
    }
}

void
cumo_describe_product(cumo_kernel_launch *launch, cumo_loaded_kernel kernel, const cumo_product_plan *plan,
                      uint64_t *words)
{
    cumo_product_parameters parameters = cumo_product_pack(plan);
    *launch = (cumo_kernel_launch){
        kernel, plan->blocks, plan->splits, plan->accesses, sizeof parameters / sizeof *words, {words}};
    memcpy(words, &parameters, sizeof parameters);
}

bool
cumo_launch_alone(const cumo_device *device, cumo_kernel_launch *launch, cumo_error *error)
{
    return CUMO_DRIVER(error, cuLaunchKernel, launch->kernel.function, launch->blocks, launch->splits, 1,
                       CUMO_BLOCK_THREADS, 1, 1, 0, device->stream, launch->parameters, NULL);
}

static CUDA_KERNEL_NODE_PARAMS
as_node(cumo_kernel_launch *launch)
{
    return (CUDA_KERNEL_NODE_PARAMS){
        launch->kernel.function,           launch->blocks, launch->splits, 1, CUMO_BLOCK_THREADS, 1, 1, 0,
        .kernelParams = launch->parameters};
}

bool
cumo_node_add(CUgraph graph, cumo_kernel_launch *launch, CUgraphNode *node, cumo_error *error)
{
    CUDA_KERNEL_NODE_PARAMS parameters = as_node(launch);
    return CUMO_DRIVER(error, cuGraphAddKernelNode, node, graph, NULL, 0, &parameters);
}

bool
cumo_node_update(CUgraphExec graph, CUgraphNode node, cumo_kernel_launch *launch, cumo_error *error)
{
    CUDA_KERNEL_NODE_PARAMS parameters = as_node(launch);
    return CUMO_DRIVER(error, cuGraphExecKernelNodeSetParams, graph, node, &parameters);
}

bool
cumo_node_follow(const cumo_device *device, CUgraph graph, CUgraphNode earlier, CUgraphNode later, bool are_own,
                 cumo_error *error)
{
    static const cumo_graph_edge programmatic = {.from_port = 1, .type = 1};
    bool overlaps = are_own && device->architecture >= FIRST_TO_OVERLAP && cumo_driver.add_edges;
    return cumo_driver_check(overlaps ? cumo_driver.add_edges(graph, &earlier, &later, &programmatic, 1)
                                      : cumo_driver.add_plain_edges(graph, &earlier, &later, 1),
                             "cuGraphAddDependencies", error);
}
