/* Named ranges for NVIDIA's tools. NVTX is all in its header, which not every toolkit installs. */
#include "backend/backend.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) 0
#define nvtxRangePop() 0
#endif

void
cumo_nvtx_push(const char *name)
{
    (void)nvtxRangePushA(name);
}

void
cumo_nvtx_pop(void)
{
    (void)nvtxRangePop();
}
