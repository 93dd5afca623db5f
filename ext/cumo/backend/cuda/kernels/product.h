/* Cumo's own kernel for matrix products, which is launched like a generated one. */
#ifndef CUMO_CUDA_PRODUCT_H
#define CUMO_CUDA_PRODUCT_H
#include "backend/cuda/kernels/kernel_cache.h"
#include "backend/cuda/kernels/product_plan.h"

/* Tells whether the product is one for that kernel on this device, and plans it if so. */
bool cumo_takes_product(const cumo_device *device, const cumo_product *product, bool allows_tf32,
                        cumo_product_plan *plan);

/* Compiles it if need be. It stays loaded. */
bool cumo_product_kernel_for(cumo_call *call, const cumo_device *device, const cumo_product_plan *plan,
                             cumo_loaded_kernel *kernel);

#endif
