/* Device memory is zeroed host memory, and kernels do nothing. All streams are one queue, whose copies are put off
 * until something waits for them: a block that is reused too early then shows in the results. */
#include "stand_in_cuda.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/formulas/fault_log.h"

enum { OUT_OF_MEMORY = 2, NOT_READY = 600, QUEUE_LENGTH = 1024, CUBIN_BYTES = 16, FAULTY_DEPTH = 7 };
enum { MULTIPROCESSORS = 16, COMPUTE_MAJOR = 75, COMPUTE_MINOR = 76, DOUBLE_COST = 87, NUMERICAL_NOTE = 11 };
#define CARD_BYTES ((word)1 << 36)
#define IS(prefix) (strncmp(name, prefix, strlen(prefix)) == 0)
#define OUT(type, index) (*(type *)a[index])

static struct {
    word target, source, bytes;
} queue[QUEUE_LENGTH];
static word queued, finished, last_handle;

static void
finish_until(word position)
{
    for (; finished < position; finished++) {
        size_t i = finished % QUEUE_LENGTH;
        memcpy((void *)queue[i].target, (void *)queue[i].source, queue[i].bytes);
    }
}

static void
queue_copy(word target, word source, word bytes)
{
    if (queued - finished == QUEUE_LENGTH) finish_until(queued);
    size_t i = queued++ % QUEUE_LENGTH;
    queue[i].target = target;
    queue[i].source = source;
    queue[i].bytes = bytes;
}

static word
allocate(word *address, word bytes)
{
    void *memory = bytes <= CARD_BYTES ? aligned_alloc(256, (bytes + 255) / 256 * 256) : NULL;
    if (memory) *address = (word)memset(memory, 0, bytes);
    return memory ? 0 : OUT_OF_MEMORY;
}

/* Time passes between two polls. */
static word
poll(word position)
{
    if (position <= finished) return 0;
    finish_until(finished + 1);
    return NOT_READY;
}

/* A launch that is FAULTY_DEPTH blocks deep is a checked kernel that logs a fault at its first site. The entry arrives
 * as a copy does, when something waits. The slots after the kernel's last parameter all hold the same address. */
static void
play_fault(const word *a)
{
    static cumo_fault_entry entries[QUEUE_LENGTH];
    static cumo_uint64 counts[QUEUE_LENGTH], count;
    void **values = (void **)a[9];
    int last = 0;
    while (values[last + 1] != values[last + 2]) last++;
    const cumo_checks *checks = values[last];
    if (queued - finished > QUEUE_LENGTH - 2) finish_until(queued);
    size_t slot = count % QUEUE_LENGTH;
    entries[slot] = (cumo_fault_entry){checks->launch, checks->thread, checks->first_site, {1, 2, 3, -4, 5}};
    queue_copy((word)&checks->log->entries[count % CUMO_FAULT_LOG_LENGTH], (word)&entries[slot], sizeof *entries);
    counts[slot] = ++count;
    queue_copy((word)&checks->log->count, (word)&counts[slot], sizeof count);
}

/* An event is the length that the queue had when it was recorded. */
static word
play_queue(const char *name, const word *a)
{
    if (IS("cuMemAlloc") || IS("cuMemHostAlloc")) return allocate((word *)a[0], a[1]);
    if (IS("cuEventCreate")) return allocate((word *)a[0], sizeof(word));
    if (IS("cuEventQuery")) return poll(OUT(word, 0));
    if (IS("cuMemcpyPeer")) queue_copy(a[0], a[2], a[4]);
    if (IS("cuMemcpyHtoD") || IS("cuMemcpyDtoH")) queue_copy(a[0], a[1], a[2]);
    if (IS("cuLaunchKernel") && (unsigned)a[3] == FAULTY_DEPTH) play_fault(a);
    if (IS("cuEventRecord")) OUT(word, 0) = queued;
    if (IS("cuEventSynchronize")) finish_until(OUT(word, 0));
    if (IS("cuStreamSynchronize") || IS("cuStreamQuery") || IS("cuCtxSynchronize") || IS("cuMemFree"))
        finish_until(queued);
    if (IS("cuMemFree") || IS("cuEventDestroy")) free((void *)a[0]);
    return 0;
}

static int
attribute(int which)
{
    if (which == DOUBLE_COST) return 2;
    return which == COMPUTE_MAJOR ? 9 : which == COMPUTE_MINOR ? 0 : which == MULTIPROCESSORS ? 132 : 1024;
}

static void
play_facts(const char *name, const word *a)
{
    if (IS("cuGetError")) OUT(const char *, 1) = "a stand-in's error";
    if (IS("cuDriverGetVersion")) OUT(int, 0) = 99000;
    if (strcmp(name, "cuDeviceGet") == 0 || IS("cuPointerGetAttribute")) OUT(int, 0) = 0;
    if (IS("cuDeviceGetCount") || IS("nvrtcGetNumSupportedArchs")) OUT(int, 0) = 1;
    if (IS("cuDeviceGetName")) memcpy((char *)a[0], "Stand-in", sizeof "Stand-in");
    if (IS("cuDeviceTotalMem")) OUT(word, 0) = CARD_BYTES;
    if (IS("cuDeviceGetAttribute") || IS("cuFuncGetAttribute")) OUT(int, 0) = attribute((int)a[1]);
    if (IS("nvrtcVersion")) OUT(int, 0) = OUT(int, 1) = 99;
    if (IS("nvrtcGetSupportedArchs")) OUT(int, 0) = 90;
}

static void
play_libraries(const char *name, const word *a)
{
    if (IS("nvrtcGetCUBINSize") || IS("nvrtcGetProgramLogSize")) OUT(word, 1) = CUBIN_BYTES;
    if (strcmp(name, "nvrtcGetCUBIN") == 0) memset((char *)a[1], 0, CUBIN_BYTES);
    if (IS("cublasLtMatmulAlgoGetHeuristic")) OUT(int, 9) = 1;
    if (IS("cudnnBackendGetAttribute")) OUT(word, 4) = (int)a[2] != NUMERICAL_NOTE;
    if (IS("cusparseSpMatGetSize")) OUT(word, 1) = OUT(word, 2) = OUT(word, 3) = 0;
}

static bool
makes_handle(const char *name)
{
    return (strstr(name, "Create") && !IS("cuEventCreate")) || strstr(name, "_create") || IS("cuDevicePrimaryCtx") ||
           IS("cuModuleLoadData") || IS("cuModuleGetFunction") || IS("cuGraphInstantiate") ||
           (IS("cuGraphAdd") && strstr(name, "Node")) || IS("cuStreamEndCapture");
}

word
stand_in_call(const char *name, const word *a)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!IS("cuGetError") && strstr(name, "String")) return (word) "a stand-in's error";
    pthread_mutex_lock(&lock);
    if (makes_handle(name)) OUT(word, IS("cudnnBackendCreate") || IS("cuStreamEndCapture") ? 1 : 0) = ++last_handle;
    play_facts(name, a);
    play_libraries(name, a);
    word status = play_queue(name, a);
    pthread_mutex_unlock(&lock);
    return status;
}
