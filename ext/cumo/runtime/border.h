/* A write to most of some storage, whose old values are still to be read, goes to fresh storage. Only the border that
 * it leaves is then copied. */
#ifndef CUMO_BORDER_H
#define CUMO_BORDER_H
#include "graph/node.h"

/* Whether that costs less than saving all the old values. */
bool cumo_border_is_thin(const cumo_storage *storage, const cumo_layout *region, int place);

/* New storage that has the old values outside the region, for which the above holds. The caller writes the rest. */
cumo_storage *cumo_copy_border(cumo_call *call, cumo_storage *storage, const cumo_layout *region, int place);

#endif
