/* What the engine asks of the CPU and of CUDA. All addresses are valid at `place`.
 * Device work is queued in order on one stream a device; only download and
 * synchronize wait for it. Any function may leave the engine lock for a while. */
#ifndef CUMO_BACKEND_H
#define CUMO_BACKEND_H
#include "backend/jobs/collective_job.h"
#include "backend/jobs/feed_job.h"
#include "backend/jobs/group_sum_job.h"
#include "backend/jobs/jobs.h"
#include "backend/jobs/launch_job.h"
#include "backend/jobs/linalg_job.h"
#include "backend/jobs/neural_job.h"
#include "backend/jobs/sparse_job.h"
#include "backend/jobs/stream_job.h"
#include "base/file.h"
#include "base/settings.h"
#include "base/threads/call.h"
#include "kernel/program.h"
#include "memory/memory.h"
#include "memory/transport.h"

/* Times work that a device does later. A mark is a point in its queue. */
typedef struct {
    void *(*mark)(int place); /* NULL on failure. */
    bool (*has_passed)(int place, void *mark);
    double (*seconds_between)(void *first, void *second); /* Both have passed. */
    void (*forget)(int place, void *mark);
} cumo_clock;

typedef enum { CUMO_LIBRARY_NONE, CUMO_LIBRARY_BLAS, CUMO_LIBRARY_NEURAL, CUMO_LIBRARY_SPARSE } cumo_library;

typedef struct {
    const char *name;
    int device_count; /* 0 when the host does everything. */
    bool multiplies_halves;
    const cumo_allocator *allocator;
    const cumo_allocator *shared_allocator;           /* Of host memory that a device can address. */
    const cumo_clock *clock;                          /* NULL when work is done at once. */
    const struct cumo_graph_functions *graphs;        /* See backend/command.h. May be NULL. */
    cumo_device_memory (*describe_memory)(int place); /* May be NULL. */

    /* Fails as a job that needs the library would, and queues nothing. May be NULL. */
    bool (*open_library)(cumo_call *call, int place, cumo_library library);

    /* The source may be reused as soon as this returns. */
    bool (*upload)(cumo_call *call, int place, void *target, const void *source, size_t bytes);
    bool (*download)(cumo_call *call, int place, void *target, const void *source, size_t bytes);
    bool (*copy_across)(cumo_call *call, int place, const cumo_crossing *job); /* `place` is the target's. */
    bool (*read_file)(cumo_call *call, int place, const cumo_file_read *job);
    bool (*synchronize)(cumo_call *call, int place);

    /* Says that such programs will soon run, so that it can start to compile them. NULL if it compiles none. */
    void (*expect)(cumo_call *call, int place, const cumo_phases *phases);

    bool (*run)(cumo_call *call, int place, const cumo_program *program);
    bool (*run_phases)(cumo_call *call, int place, const cumo_phases *phases);
    bool (*multiply)(cumo_call *call, int place, const cumo_product *product);
    bool (*sort)(cumo_call *call, int place, const cumo_sort *sort);
    bool (*scan)(cumo_call *call, int place, const cumo_scan *scan);
    bool (*select)(cumo_call *call, int place, const cumo_selection *selection);
    bool (*join)(cumo_call *call, int place, const cumo_join *join);
    bool (*histogram)(cumo_call *call, int place, const cumo_histogram *histogram);
    bool (*group_sum)(cumo_call *call, int place, const cumo_group_sum *job);
    bool (*linalg)(cumo_call *call, int place, const cumo_linalg_job *job);
    bool (*neural)(cumo_call *call, int place, const cumo_neural_job *job);
    bool (*sparse)(cumo_call *call, int place, const cumo_sparse_job *job);
    bool (*launch)(cumo_call *call, int place, const cumo_launch_job *job);
    bool (*stream)(cumo_call *call, int place, const cumo_stream_job *job);
    bool (*feed)(cumo_call *call, int place, const cumo_feed_job *job);
    bool (*collective)(cumo_call *call, int place, const cumo_collective_job *job);
} cumo_backend;

/* Comes before any memory is used. */
void cumo_backend_serve_memory(void);

/* Chooses the back end, which may start CUDA. Returns NULL when CUMO_BACKEND=cuda finds no GPU. */
const cumo_backend *cumo_backend_open(cumo_call *call);

/* The back end that works at `place`. For a device, it must be open. */
const cumo_backend *cumo_plain_backend_at(int place);

/* Its functions alone, which are timed while a profile is open. */
const cumo_backend *cumo_backend_at(int place);

void cumo_count_launch(int place);

/* The back end's functions, counting one launch. */
const cumo_backend *cumo_backend_for_launch(int place);

/* Whether work at `place` is done at once. A GPU's is queued. */
bool cumo_is_done_at_once(int place);

/* Names the open back end's hardware and, for the CPU, why it was chosen. */
const char *cumo_backend_description(void);

/* A warning that the user has not yet been given, or NULL. Needs no lock. */
const char *cumo_backend_take_warning(void);

/* Where new data of this many elements goes. */
bool cumo_place_for(cumo_call *call, int64_t count, int *place);

/* What cpu/ and cuda/ provide. */
extern const cumo_backend cumo_cpu_backend;
void cumo_cpu_describe(char *text, size_t capacity);

/* Returns the back end and the card's name in `text`, or NULL and the cause with its cure. */
const cumo_backend *cumo_cuda_open(char *text, size_t capacity);

/* CUDA source, for the caller to free; NULL when memory runs out. These need no GPU and no toolkit. */
char *cumo_cuda_listing(const cumo_program *program);
char *cumo_cuda_formulas(const cumo_op_set *used);

/* Ranges for NVIDIA's tools. They nest, and do nothing unless such a tool runs the process. */
void cumo_nvtx_push(const char *name);
void cumo_nvtx_pop(void);

#endif
