#include "backend/cuda/kernels/product.h"

#define FAST_DOUBLES 2 /* On most cards they cost 32 or 64. */

bool
cumo_takes_product(const cumo_device *device, const cumo_product *product, bool allows_tf32, cumo_product_plan *plan)
{
    return device->architecture >= CUMO_PRODUCT_ARCHITECTURE && device->double_cost <= FAST_DOUBLES &&
           !(allows_tf32 && product->dtype == CUMO_SFLOAT) && cumo_plan_product(plan, product, device->multiprocessors);
}

bool
cumo_product_kernel_for(cumo_call *call, const cumo_device *device, const cumo_product_plan *plan,
                        cumo_loaded_kernel *kernel)
{
    static cumo_loaded_kernel kernels[CUMO_MAX_DEVICES][2];
    cumo_dtype dtype = plan->product->dtype;
    cumo_loaded_kernel *known = &kernels[device->number][dtype == CUMO_DFLOAT];
    *kernel = *known;
    if (kernel->module) return true;
    if (!cumo_device_enter(device->number, &call->error)) return false;
    cumo_module *loaded = cumo_module_for(call, device, &(cumo_cuda_source){.text = cumo_product_source(dtype)});
    if (!loaded || !CUMO_DRIVER(&call->error, cuModuleGetFunction, &kernel->function, loaded->module, "cumo_kernel"))
        return false;
    kernel->module = loaded;
    loaded->users++;
    *known = *kernel;
    return true;
}
