#include "backend/cuda/libraries/cudnn_plans.h"

#define MOST_CONFIGURATIONS 128

/* The numbers of cudnn_graph.h. */
enum {
    CONVOLUTION_DESCRIPTOR = 1,
    ENGINE_DESCRIPTOR = 2,
    ENGINECFG_DESCRIPTOR = 3,
    ENGINEHEUR_DESCRIPTOR = 4,
    EXECUTION_PLAN_DESCRIPTOR = 5,
    OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR = 10,
    OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR = 11,
    OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR = 12,
    OPERATIONGRAPH_DESCRIPTOR = 15,
    VARIANT_PACK_DESCRIPTOR = 16,
    TENSOR_DESCRIPTOR = 17,
};
enum {
    TYPE_HANDLE = 0,
    TYPE_DATA_TYPE = 1,
    TYPE_INT64 = 3,
    TYPE_FLOAT = 4,
    TYPE_DOUBLE = 5,
    TYPE_VOID_PTR = 6,
    TYPE_CONVOLUTION_MODE = 7,
    TYPE_HEUR_MODE = 8,
    TYPE_NUMERICAL_NOTE = 11,
    TYPE_BACKEND_DESCRIPTOR = 15,
};
enum {
    CONVOLUTION_COMP_TYPE = 100,
    CONVOLUTION_CONV_MODE = 101,
    CONVOLUTION_DILATIONS = 102,
    CONVOLUTION_FILTER_STRIDES = 103,
    CONVOLUTION_POST_PADDINGS = 104,
    CONVOLUTION_PRE_PADDINGS = 105,
    CONVOLUTION_SPATIAL_DIMS = 106,
    ENGINEHEUR_MODE = 200,
    ENGINEHEUR_OPERATION_GRAPH = 201,
    ENGINEHEUR_RESULTS = 202,
    ENGINECFG_ENGINE = 300,
    EXECUTION_PLAN_HANDLE = 400,
    EXECUTION_PLAN_ENGINE_CONFIG = 401,
    EXECUTION_PLAN_WORKSPACE_SIZE = 402,
    OPERATIONGRAPH_HANDLE = 800,
    OPERATIONGRAPH_OPS = 801,
    TENSOR_BYTE_ALIGNMENT = 900,
    TENSOR_DATA_TYPE = 901,
    TENSOR_DIMENSIONS = 902,
    TENSOR_STRIDES = 903,
    TENSOR_UNIQUE_ID = 906,
    VARIANT_PACK_UNIQUE_IDS = 1000,
    VARIANT_PACK_DATA_POINTERS = 1001,
    VARIANT_PACK_WORKSPACE = 1003,
    ENGINE_NUMERICAL_NOTE = 1303,
};
enum {
    NOTE_TENSOR_CORE = 0,
    NOTE_DOWN_CONVERT_INPUTS = 1,
    NOTE_REDUCED_PRECISION_REDUCTION = 2,
    NOTE_FFT = 3,
    NOTE_NONDETERMINISTIC = 4,
    NOTE_WINOGRAD = 5,
    MOST_NOTES = 32,
};
enum { CROSS_CORRELATION = 1, HEUR_MODE_FALLBACK = 2, HEUR_MODE_A = 3 };

/* Each operation has attributes of its own. */
static const struct {
    int descriptor, alpha, beta, convolution, tensors[3];
} operations[] = {
    [CUMO_NEURAL_CONV] = {OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, 700, 701, 702, {704, 703, 705}},
    [CUMO_NEURAL_CONV_TRANSPOSE] = {OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, 706, 707, 708, {710, 709, 711}},
    [CUMO_NEURAL_CONV_GRAD_W] = {OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, 712, 713, 714, {716, 715, 717}},
};

/* cuDNN knows a tensor by a number. */
static const int64_t tensor_ids[3] = {'x', 'w', 'y'};
static const cumo_tensor tensors[3] = {CUMO_TENSOR_X, CUMO_TENSOR_W, CUMO_TENSOR_Y};

typedef struct {
    int name, type;
    int64_t count;
    const void *values;
} attribute;

/* Returns a finalised descriptor. Once the error is set it makes none, so a chain of these needs one check. */
static void *
describe(cumo_error *error, int type, const attribute *attributes, size_t count)
{
    void *descriptor = NULL;
    if (error->kind != CUMO_OK || !CUMO_CUDNN(error, cudnnBackendCreateDescriptor, type, &descriptor)) return NULL;
    for (const attribute *a = attributes; error->kind == CUMO_OK && a < attributes + count; a++)
        (void)CUMO_CUDNN(error, cudnnBackendSetAttribute, descriptor, a->name, a->type, a->count, a->values);
    if (error->kind == CUMO_OK && CUMO_CUDNN(error, cudnnBackendFinalize, descriptor)) return descriptor;
    cumo_cudnn.cudnnBackendDestroyDescriptor(descriptor);
    return NULL;
}

#define DESCRIBE(error, type, ...) \
    describe(error, type, (attribute[]){__VA_ARGS__}, sizeof((attribute[]){__VA_ARGS__}) / sizeof(attribute))

static void
destroy(void *descriptor)
{
    if (descriptor) cumo_cudnn.cudnnBackendDestroyDescriptor(descriptor);
}

/* Returns how many values there are; 0 on failure. */
static int64_t
get(void *descriptor, int name, int type, int64_t room, void *values)
{
    int64_t count = 0;
    return cumo_cudnn.cudnnBackendGetAttribute(descriptor, name, type, room, &count, values) == 0 ? count : 0;
}

typedef struct {
    void *tensors[3], *convolution, *operation, *whole;
} graph;

static void *
describe_tensor(const cumo_neural_job *job, int which, cumo_error *error)
{
    cumo_cudnn_layout layout = cumo_cudnn_layout_of(&job->windows, tensors[which]);
    int type = cumo_cudnn_type(job->dtype);
    int64_t alignment = CUMO_TENSOR_ALIGNMENT;
    return DESCRIBE(error, TENSOR_DESCRIPTOR, {TENSOR_DATA_TYPE, TYPE_DATA_TYPE, 1, &type},
                    {TENSOR_DIMENSIONS, TYPE_INT64, layout.rank, layout.extents},
                    {TENSOR_STRIDES, TYPE_INT64, layout.rank, layout.strides},
                    {TENSOR_UNIQUE_ID, TYPE_INT64, 1, &tensor_ids[which]},
                    {TENSOR_BYTE_ALIGNMENT, TYPE_INT64, 1, &alignment});
}

static void *
describe_convolution(const cumo_neural_job *job, cumo_error *error)
{
    static const int64_t dilations[CUMO_SPATIAL_AXES] = {1, 1, 1};
    cumo_cudnn_window window = cumo_cudnn_window_of(&job->windows);
    int sums = cumo_cudnn_type(cumo_dtype_working(job->dtype));
    int mode = CROSS_CORRELATION;
    return DESCRIBE(error, CONVOLUTION_DESCRIPTOR, {CONVOLUTION_COMP_TYPE, TYPE_DATA_TYPE, 1, &sums},
                    {CONVOLUTION_CONV_MODE, TYPE_CONVOLUTION_MODE, 1, &mode},
                    {CONVOLUTION_SPATIAL_DIMS, TYPE_INT64, 1, &window.rank},
                    {CONVOLUTION_PRE_PADDINGS, TYPE_INT64, window.rank, window.pad},
                    {CONVOLUTION_POST_PADDINGS, TYPE_INT64, window.rank, window.pad},
                    {CONVOLUTION_DILATIONS, TYPE_INT64, window.rank, dilations},
                    {CONVOLUTION_FILTER_STRIDES, TYPE_INT64, window.rank, window.stride});
}

static graph
describe_graph(void *handle, const cumo_neural_job *job, cumo_error *error)
{
    const __typeof__(*operations) *names = &operations[job->operation];
    int factor_type = job->dtype == CUMO_DFLOAT ? TYPE_DOUBLE : TYPE_FLOAT;
    graph g;
    for (int i = 0; i < 3; i++) g.tensors[i] = describe_tensor(job, i, error);
    g.convolution = describe_convolution(job, error);
    g.operation = DESCRIBE(error, names->descriptor, {names->tensors[0], TYPE_BACKEND_DESCRIPTOR, 1, &g.tensors[0]},
                           {names->tensors[1], TYPE_BACKEND_DESCRIPTOR, 1, &g.tensors[1]},
                           {names->tensors[2], TYPE_BACKEND_DESCRIPTOR, 1, &g.tensors[2]},
                           {names->convolution, TYPE_BACKEND_DESCRIPTOR, 1, &g.convolution},
                           {names->alpha, factor_type, 1, cumo_cudnn_factor(job->dtype, true)},
                           {names->beta, factor_type, 1, cumo_cudnn_factor(job->dtype, false)});
    g.whole = DESCRIBE(error, OPERATIONGRAPH_DESCRIPTOR, {OPERATIONGRAPH_OPS, TYPE_BACKEND_DESCRIPTOR, 1, &g.operation},
                       {OPERATIONGRAPH_HANDLE, TYPE_HANDLE, 1, &handle});
    return g;
}

static void
destroy_graph(const graph *g)
{
    destroy(g->whole);
    destroy(g->operation);
    destroy(g->convolution);
    for (int i = 0; i < 3; i++) destroy(g->tensors[i]);
}

static unsigned
forbidden_notes(cumo_dtype dtype, cumo_cudnn_demands demands)
{
    unsigned notes = 1U << NOTE_DOWN_CONVERT_INPUTS | 1U << NOTE_REDUCED_PRECISION_REDUCTION;
    if (dtype == CUMO_SFLOAT && !demands.allows_tf32) notes |= 1U << NOTE_TENSOR_CORE;
    if (demands.is_plain) notes |= 1U << NOTE_NONDETERMINISTIC | 1U << NOTE_FFT | 1U << NOTE_WINOGRAD;
    return notes;
}

/* One bit for each of the engine's numerical notes, or all bits if it will not tell. */
static unsigned
notes_of(void *configuration)
{
    int notes[MOST_NOTES];
    int64_t count = 0;
    void *engine = NULL;
    bool told = cumo_cudnn.cudnnBackendCreateDescriptor(ENGINE_DESCRIPTOR, &engine) == 0 &&
                get(configuration, ENGINECFG_ENGINE, TYPE_BACKEND_DESCRIPTOR, 1, &engine) == 1 &&
                cumo_cudnn.cudnnBackendGetAttribute(engine, ENGINE_NUMERICAL_NOTE, TYPE_NUMERICAL_NOTE, MOST_NOTES,
                                                    &count, notes) == 0;
    unsigned bits = told ? 0 : ~0U;
    for (int64_t i = 0; told && i < count; i++) bits |= 1U << notes[i] % MOST_NOTES;
    destroy(engine);
    return bits;
}

/* cuDNN suggests some configurations that it then cannot build. */
static bool
build(void *handle, cumo_dtype dtype, cumo_cudnn_demands demands, cumo_cudnn_plan *plan)
{
    unsigned notes = notes_of(plan->configuration);
    if (notes & forbidden_notes(dtype, demands)) return false;
    plan->mixes_windows = notes & (1U << NOTE_FFT | 1U << NOTE_WINOGRAD);
    int64_t bytes = 0;
    plan->descriptor =
        DESCRIBE(&(cumo_error){0}, EXECUTION_PLAN_DESCRIPTOR, {EXECUTION_PLAN_HANDLE, TYPE_HANDLE, 1, &handle},
                 {EXECUTION_PLAN_ENGINE_CONFIG, TYPE_BACKEND_DESCRIPTOR, 1, &plan->configuration});
    if (!plan->descriptor || !get(plan->descriptor, EXECUTION_PLAN_WORKSPACE_SIZE, TYPE_INT64, 1, &bytes)) return false;
    plan->workspace_bytes = (size_t)bytes;
    return plan->workspace_bytes <= demands.most_workspace;
}

/* Lists the configurations that a heuristic suggests, best first. */
static int
suggest(const graph *g, int mode, void **configurations)
{
    void *heuristic = DESCRIBE(&(cumo_error){0}, ENGINEHEUR_DESCRIPTOR,
                               {ENGINEHEUR_OPERATION_GRAPH, TYPE_BACKEND_DESCRIPTOR, 1, &g->whole},
                               {ENGINEHEUR_MODE, TYPE_HEUR_MODE, 1, &mode});
    int64_t offered = heuristic ? get(heuristic, ENGINEHEUR_RESULTS, TYPE_BACKEND_DESCRIPTOR, 0, NULL) : 0;
    int made = 0;
    while (made < offered && made < MOST_CONFIGURATIONS &&
           cumo_cudnn.cudnnBackendCreateDescriptor(ENGINECFG_DESCRIPTOR, &configurations[made]) == 0)
        made++;
    int64_t filled = made ? get(heuristic, ENGINEHEUR_RESULTS, TYPE_BACKEND_DESCRIPTOR, made, configurations) : 0;
    while (made > filled) destroy(configurations[--made]);
    destroy(heuristic);
    return made;
}

int
cumo_cudnn_plans_make(void *handle, const cumo_neural_job *job, cumo_cudnn_demands demands, cumo_cudnn_plan *plans,
                      int room, cumo_error *error)
{
    static const int modes[] = {HEUR_MODE_A, HEUR_MODE_FALLBACK};
    graph g = describe_graph(handle, job, error);
    int count = 0;
    for (size_t i = 0; g.whole && count < room && i < sizeof modes / sizeof *modes; i++) {
        void *configurations[MOST_CONFIGURATIONS];
        int suggested = suggest(&g, modes[i], configurations);
        for (int j = 0; j < suggested; j++) {
            cumo_cudnn_plan plan = {.configuration = configurations[j]};
            if (count < room && !cumo_should_stop() && build(handle, job->dtype, demands, &plan)) {
                plans[count++] = plan;
            } else {
                cumo_cudnn_plan_destroy(&plan);
            }
        }
    }
    destroy_graph(&g);
    if (count == 0 && !cumo_should_stop()) {
        cumo_error_set(error, CUMO_ERROR_CUDNN, "cuDNN has no algorithm for a convolution of these sizes in %s",
                       cumo_dtypes[job->dtype].name);
    }
    return count;
}

bool
cumo_cudnn_plan_run(void *handle, const cumo_cudnn_plan *plan, const cumo_neural_job *job, void *workspace,
                    cumo_error *error)
{
    void *addresses[3];
    for (int i = 0; i < 3; i++) addresses[i] = job->tensors[tensors[i]];
    void *pack = DESCRIBE(error, VARIANT_PACK_DESCRIPTOR, {VARIANT_PACK_DATA_POINTERS, TYPE_VOID_PTR, 3, addresses},
                          {VARIANT_PACK_UNIQUE_IDS, TYPE_INT64, 3, tensor_ids},
                          {VARIANT_PACK_WORKSPACE, TYPE_VOID_PTR, 1, &workspace});
    bool ran = pack && CUMO_CUDNN(error, cudnnBackendExecute, handle, plan->descriptor, pack);
    destroy(pack);
    return ran;
}

void
cumo_cudnn_plan_destroy(const cumo_cudnn_plan *plan)
{
    destroy(plan->descriptor);
    destroy(plan->configuration);
}
