/* Chooses which matrix products run on Cumo's own kernel, and how. Needs no CUDA header. */
#ifndef CUMO_CUDA_PRODUCT_PLAN_H
#define CUMO_CUDA_PRODUCT_PLAN_H
#include "backend/cuda/kernels/device/product_parameters.h"
#include "backend/jobs/jobs.h"

#define CUMO_PRODUCT_ARCHITECTURE 80 /* The first with tensor cores for doubles. */

/* It depends on no address, so the product's may change. */
typedef struct {
    const cumo_product *product;
    int team_bits; /* See cumo_product_parameters. */
    unsigned blocks, splits;
    int64_t accesses;     /* The elements that its warps load. */
    size_t partial_bytes; /* Scratch memory that it needs if it is split. The launcher then fills in the rest. */
    void *partials;
    cumo_uint32 *arrivals;
} cumo_product_plan;

/* For a card with fast tensor cores for doubles. False for a product that is better left to cuBLAS. */
bool cumo_plan_product(cumo_product_plan *plan, const cumo_product *product, int multiprocessors);

cumo_product_parameters cumo_product_pack(const cumo_product_plan *plan);

/* Sizes and layouts are arguments, so SFloat and DFloat each have one kernel. */
const char *cumo_product_source(cumo_dtype dtype);

#endif
