/* The launch of one of Cumo's own kernels, alone or as a node of a CUDA graph. */
#ifndef CUMO_CUDA_NODES_H
#define CUMO_CUDA_NODES_H
#include "backend/cuda/kernels/kernel_cache.h"
#include "backend/cuda/kernels/product.h"

typedef struct {
    cumo_loaded_kernel kernel;
    unsigned blocks, splits;
    int64_t accesses;                   /* Of elements, as a measure of its work. */
    int word_count;                     /* The parameters lie in so many words, from the first on. */
    void *parameters[CUMO_MOST_PHASES]; /* NULL after the last. */
} cumo_kernel_launch;

/* Puts the parameters into `words`, which has room for CUMO_MAX_PARAMETER_WORDS. */
void cumo_describe_launch(cumo_kernel_launch *launch, cumo_loaded_kernel kernel, const cumo_launch_plan *plans,
                          int count, uint64_t *words);
void cumo_describe_product(cumo_kernel_launch *launch, cumo_loaded_kernel kernel, const cumo_product_plan *plan,
                           uint64_t *words);

bool cumo_launch_alone(const cumo_device *device, cumo_kernel_launch *launch, cumo_error *error);

bool cumo_node_add(CUgraph graph, cumo_kernel_launch *launch, CUgraphNode *node, cumo_error *error);
bool cumo_node_update(CUgraphExec graph, CUgraphNode node, cumo_kernel_launch *launch, cumo_error *error);

/* Makes a node wait for an earlier one. If both are Cumo's own kernels and the card can, the later one is started
 * while the other still runs, and waits in its first instruction. */
bool cumo_node_follow(const cumo_device *device, CUgraph graph, CUgraphNode earlier, CUgraphNode later, bool are_own,
                      cumo_error *error);

#endif
