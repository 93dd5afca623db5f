/* The positions of a layout's elements, for the loops that Ruby code runs on the host. */
#include "base/arithmetic.h"
#include "ruby/binding.h"

static inline int64_t
distance_along(const cumo_axis *axis, int64_t coordinate)
{
    const cumo_index *index = axis->index;
    if (index) coordinate = ((const int64_t *)index->table->host)[index->start + coordinate * index->step];
    return coordinate * axis->stride;
}

bool
cumo_rb_list_positions(const cumo_layout *layout, int64_t first, int64_t count, int64_t *positions)
{
    if (layout->dense || layout->rank == 0 || count == 0) {
        for (int64_t i = 0; i < count; i++) positions[i] = layout->offset + first + i;
        return true;
    }
    int64_t coordinates[CUMO_MAX_RANK];
    int last = layout->rank - 1;
    for (int i = last; i >= 0; i--) {
        if (layout->axes[i].index && !layout->axes[i].index->table->host_current) return false;
        coordinates[i] = first % layout->axes[i].extent;
        first /= layout->axes[i].extent;
    }
    const cumo_axis columns = layout->axes[last];
    for (int64_t column = coordinates[last]; count > 0; column = 0) {
        int64_t row = layout->offset;
        for (int i = 0; i < last; i++) row += distance_along(&layout->axes[i], coordinates[i]);
        int64_t length = cumo_min(columns.extent - column, count);
        if (columns.index) {
            for (int64_t i = 0; i < length; i++) positions[i] = row + distance_along(&columns, column + i);
        } else {
            for (int64_t i = 0; i < length; i++) positions[i] = row + (column + i) * columns.stride;
        }
        positions += length;
        count -= length;
        for (int i = last - 1; i >= 0 && ++coordinates[i] == layout->axes[i].extent; i--) coordinates[i] = 0;
    }
    return true;
}
