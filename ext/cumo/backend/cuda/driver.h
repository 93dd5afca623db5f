/* The CUDA driver, and each device's context and stream. */
#ifndef CUMO_CUDA_DRIVER_H
#define CUMO_CUDA_DRIVER_H
#include <cuda.h>

#include "base/threads/call.h"

#define CUMO_EACH_DRIVER_FUNCTION(X)  \
    X(cuInit)                         \
    X(cuDriverGetVersion)             \
    X(cuGetErrorName)                 \
    X(cuGetErrorString)               \
    X(cuDeviceGet)                    \
    X(cuDeviceGetCount)               \
    X(cuDeviceGetName)                \
    X(cuDeviceTotalMem)               \
    X(cuDeviceGetAttribute)           \
    X(cuDevicePrimaryCtxRetain)       \
    X(cuCtxSetCurrent)                \
    X(cuStreamCreate)                 \
    X(cuStreamSynchronize)            \
    X(cuStreamWaitEvent)              \
    X(cuStreamQuery)                  \
    X(cuStreamDestroy)                \
    X(cuEventCreate)                  \
    X(cuEventRecord)                  \
    X(cuEventQuery)                   \
    X(cuEventSynchronize)             \
    X(cuEventDestroy)                 \
    X(cuMemAlloc)                     \
    X(cuMemFree)                      \
    X(cuMemHostAlloc)                 \
    X(cuMemFreeHost)                  \
    X(cuMemsetD32Async)               \
    X(cuMemcpyHtoDAsync)              \
    X(cuMemcpyDtoHAsync)              \
    X(cuMemcpyPeerAsync)              \
    X(cuPointerGetAttribute)          \
    X(cuModuleLoadData)               \
    X(cuModuleGetFunction)            \
    X(cuModuleGetGlobal)              \
    X(cuLinkCreate)                   \
    X(cuLinkAddData)                  \
    X(cuLinkComplete)                 \
    X(cuLinkDestroy)                  \
    X(cuModuleUnload)                 \
    X(cuFuncGetAttribute)             \
    X(cuFuncSetAttribute)             \
    X(cuStreamBeginCapture)           \
    X(cuStreamEndCapture)             \
    X(cuGraphCreate)                  \
    X(cuGraphAddKernelNode)           \
    X(cuGraphAddChildGraphNode)       \
    X(cuGraphInstantiateWithFlags)    \
    X(cuGraphExecKernelNodeSetParams) \
    X(cuGraphLaunch)                  \
    X(cuGraphExecDestroy)             \
    X(cuGraphDestroy)                 \
    X(cuLaunchKernel)

/* CUgraphEdgeData, which headers before CUDA 12.3 lack. */
typedef struct {
    unsigned char from_port, to_port, type, reserved[5];
} cumo_graph_edge;

typedef struct {
#define CUMO_FUNCTION_POINTER(name) __typeof__(name) *(name);
    CUMO_EACH_DRIVER_FUNCTION(CUMO_FUNCTION_POINTER)

    /* The first cuEventElapsedTime. Newer headers name a second, which drivers before CUDA 12.8 lack. */
    CUresult (*elapsed_time)(float *milliseconds, CUevent first, CUevent second);

    /* The first cuGraphAddDependencies, and the second, which is NULL with a driver before CUDA 12.3. */
    CUresult (*add_plain_edges)(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count);
    CUresult (*add_edges)(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, const cumo_graph_edge *edges,
                          size_t count);

    /* cuFuncGetParamInfo, or NULL with a driver before CUDA 12.4. */
    CUresult (*parameter_info)(CUfunction function, size_t index, size_t *offset, size_t *size);
} cumo_driver_functions;

extern cumo_driver_functions cumo_driver;

typedef struct {
    int number;
    bool is_started;
    CUcontext context;
    CUstream stream;
    int architecture; /* 90 for compute capability 9.0 */
    int multiprocessors;
    int double_cost;      /* How many times as long as on floats arithmetic takes on doubles. */
    CUdeviceptr arrivals; /* See cumo_launch_header. */
} cumo_device;

typedef struct {
    int card_count;
    int device_count;  /* More than the cards when CUMO_TEST_DEVICES asks for more. */
    int major_version; /* Of the newest CUDA that the driver runs. */
    int first_architecture;
    char first_name[256];
} cumo_driver_facts;

/* Loads and initialises the driver. On failure the message gives the cause and the cure. */
const cumo_driver_facts *cumo_driver_start(cumo_error *error);

/* The driver's number for a device's card. */
int cumo_card_of(int device);

/* Makes the device current on this thread, starting it on first use, which needs the engine lock.
 * It first launches what graphs/queue.h holds back. Fails in a forked child. */
const cumo_device *cumo_device_enter(int number, cumo_error *error);

/* For work that goes to that queue: it only starts the device. */
const cumo_device *cumo_device_find(int number, cumo_error *error);

/* The same for giving back what a started device owns, which is tried even if the device cannot be made current.
 * In a forked child every driver function refuses, so nothing of the parent's is touched. */
const cumo_device *cumo_device_enter_to_release(int number);

bool cumo_driver_check(CUresult status, const char *function, cumo_error *error);

/* Calls the driver. False, with the error filled in, if that fails. */
#define CUMO_DRIVER(error, function, ...) cumo_driver_check(cumo_driver.function(__VA_ARGS__), #function, error)

#endif
