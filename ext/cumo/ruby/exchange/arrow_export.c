/* Fills Arrow's structs from descriptions. Each struct owns plain memory and nothing of Ruby's or the engine's, so a
 * consumer may move a child out, and release it on any thread at any time. A struct can be released as soon as it is
 * begun, which undoes a failure. */
#include "ops/exchange/transfer.h"
#include "ruby/exchange/arrow.h"

#define BUFFER_ALIGNMENT 64
#define NULLABLE 2

static void *
require_memory(void *memory)
{
    if (!memory) rb_memerror();
    return memory;
}

static void *
cleared(long count, size_t size)
{
    return require_memory(calloc((size_t)count + 1, size));
}

static VALUE
list_at(VALUE description, long index)
{
    return rb_convert_type(rb_ary_entry(description, index), T_ARRAY, "Array", "to_ary");
}

static char *
text_at(VALUE description, long index)
{
    VALUE text = rb_ary_entry(description, index);
    return require_memory(strdup(StringValueCStr(text)));
}

/* Both kinds of struct have children and a dictionary, which are the last two items of a description. */
#define DEFINE_BRANCHES(kind)                                                                 \
    static void fill_##kind(cumo_arrow_##kind *node, VALUE description);                      \
                                                                                              \
    static void discard_##kind(cumo_arrow_##kind *node)                                       \
    {                                                                                         \
        if (node && node->release) node->release(node);                                       \
        free(node);                                                                           \
    }                                                                                         \
                                                                                              \
    static void release_##kind##_branches(cumo_arrow_##kind *node)                            \
    {                                                                                         \
        for (int64_t i = 0; i < node->child_count; i++) discard_##kind(node->children[i]);    \
        free((void *)node->children);                                                         \
        discard_##kind(node->dictionary);                                                     \
        node->release = NULL;                                                                 \
    }                                                                                         \
                                                                                              \
    static void fill_##kind##_branches(cumo_arrow_##kind *node, VALUE description)            \
    {                                                                                         \
        VALUE children = list_at(description, -2);                                            \
        node->children = (cumo_arrow_##kind **)cleared(RARRAY_LEN(children), sizeof(void *)); \
        node->child_count = RARRAY_LEN(children);                                             \
        for (long i = 0; i < node->child_count; i++) {                                        \
            node->children[i] = cleared(0, sizeof *node);                                     \
            fill_##kind(node->children[i], list_at(children, i));                             \
        }                                                                                     \
        if (NIL_P(rb_ary_entry(description, -1))) return;                                     \
        node->dictionary = cleared(0, sizeof *node);                                          \
        fill_##kind(node->dictionary, list_at(description, -1));                              \
    }

DEFINE_BRANCHES(schema)
DEFINE_BRANCHES(array)

static void
release_schema(cumo_arrow_schema *schema)
{
    free((void *)schema->format);
    free((void *)schema->name);
    release_schema_branches(schema);
}

/* [format, name, children, dictionary] */
static void
fill_schema(cumo_arrow_schema *schema, VALUE description)
{
    *schema = (cumo_arrow_schema){.flags = NULLABLE, .release = release_schema};
    schema->format = text_at(description, 0);
    schema->name = text_at(description, 1);
    fill_schema_branches(schema, description);
}

static void
release_array(cumo_arrow_array *array)
{
    for (int64_t i = 0; i < array->buffer_count; i++) free((void *)array->buffers[i]);
    free((void *)array->buffers);
    release_array_branches(array);
}

typedef struct {
    VALUE source;
    void *target;
} download;

static bool
copy_out(cumo_call *call, void *argument)
{
    const download *job = argument;
    cumo_array *array = cumo_rb_use(call, job->source);
    return array && cumo_to_bytes(call, array, array->dtype, job->target);
}

/* From a String, or from an array that nothing else can change. Arrow asks for aligned and padded buffers. */
static void
fill_buffer(const void **buffer, VALUE source)
{
    bool is_string = RB_TYPE_P(source, T_STRING);
    size_t bytes = is_string ? (size_t)RSTRING_LEN(source)
                             : cumo_dtype_bytes(cumo_rb_handle_of(source)->dtype, cumo_rb_layout(source)->size);
    size_t padded = (bytes / BUFFER_ALIGNMENT + 1) * BUFFER_ALIGNMENT;
    char *memory = require_memory(aligned_alloc(BUFFER_ALIGNMENT, padded));
    *buffer = memory;
    cumo_advise_huge_pages(memory, padded);
    memset(memory + bytes, 0, padded - bytes);
    if (is_string) {
        memcpy(memory, RSTRING_PTR(source), bytes);
    } else {
        cumo_rb_run(copy_out, &(download){source, memory});
    }
}

/* [length, null count, buffers, children, dictionary] */
static void
fill_array(cumo_arrow_array *array, VALUE description)
{
    *array = (cumo_arrow_array){.release = release_array};
    array->length = NUM2LL(rb_ary_entry(description, 0));
    array->null_count = NUM2LL(rb_ary_entry(description, 1));
    VALUE buffers = list_at(description, 2);
    array->buffers = (const void **)cleared(RARRAY_LEN(buffers), sizeof(void *));
    array->buffer_count = RARRAY_LEN(buffers);
    for (long i = 0; i < array->buffer_count; i++) {
        if (!NIL_P(rb_ary_entry(buffers, i))) fill_buffer(&array->buffers[i], rb_ary_entry(buffers, i));
    }
    fill_array_branches(array, description);
}

typedef struct {
    VALUE array_description, schema_description;
    cumo_arrow_array array;
    cumo_arrow_schema schema;
} draft;

static VALUE
fill_draft(VALUE argument)
{
    draft *both = (draft *)argument;
    fill_schema(&both->schema, both->schema_description);
    fill_array(&both->array, both->array_description);
    return Qnil;
}

/* Writes both targets or neither. */
static VALUE
write_structs(VALUE self, VALUE array_address, VALUE array_description, VALUE schema_address, VALUE schema_description)
{
    cumo_arrow_array *array = cumo_rb_arrow_pointer(array_address);
    cumo_arrow_schema *schema = cumo_rb_arrow_pointer(schema_address);
    draft both = {.array_description = array_description, .schema_description = schema_description};
    int jump = 0;
    rb_protect(fill_draft, (VALUE)&both, &jump);
    if (jump) {
        if (both.array.release) release_array(&both.array);
        if (both.schema.release) release_schema(&both.schema);
        rb_jump_tag(jump);
    }
    *array = both.array;
    *schema = both.schema;
    return Qnil;
}

void
cumo_rb_init_arrow_export(VALUE memory)
{
    rb_define_singleton_method(memory, "write_structs", write_structs, 4);
}
