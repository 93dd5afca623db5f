#include "expr/transfer.h"

#include "core/element.h"
#include "expr/apply.h"
#include "expr/flush.h"
#include "expr/subscript.h"

cumo_array *
cumo_from_bytes(cumo_call *call, cumo_dtype dtype, const cumo_shape *shape, const void *bytes)
{
    cumo_layout *layout = cumo_layout_dense(call, shape, 0);
    return layout ? cumo_array_of_storage(call, cumo_storage_from_bytes(call, dtype, layout->size, bytes), layout)
                  : NULL;
}

bool
cumo_to_bytes(cumo_call *call, cumo_array *array, cumo_dtype dtype, void *bytes)
{
    int64_t count = array->layout->size;
    if (count == 0) return true;
    cumo_array *dense = cumo_as_dense(call, array, dtype);
    cumo_storage *storage = cumo_evaluate(call, dense);
    size_t length = cumo_dtype_bytes(dtype, count);
    if (!storage ||
        !cumo_storage_copy_out(call, storage, cumo_dtype_bytes(dtype, dense->layout->offset), length, bytes)) {
        return false;
    }
    if (dtype == CUMO_BIT && count % 8 != 0) ((unsigned char *)bytes)[length - 1] &= (1U << count % 8) - 1;
    return true;
}

bool
cumo_read_element(cumo_call *call, const cumo_array *array, int64_t position, cumo_scalar *value)
{
    cumo_storage *storage = cumo_evaluate(call, array);
    return storage && cumo_element_read(call, storage, position, value);
}

bool
cumo_read_first(cumo_call *call, const cumo_array *array, cumo_scalar *value)
{
    int64_t position;
    return array && cumo_locate(call, array, &(int64_t){0}, 1, &position) &&
           cumo_read_element(call, array, position, value);
}
