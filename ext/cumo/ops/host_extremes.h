/* The positions of the extremes of a small dense array on the host. A reduction's program needs a dozen loops for
 * these, which cost more to set up than so few elements take to compare. */
#ifndef CUMO_HOST_EXTREMES_H
#define CUMO_HOST_EXTREMES_H
#include "graph/node.h"

/* Whether it is an arg reduction of a dense array, along axes that are neighbours. */
bool cumo_suits_host_extremes(const cumo_reducing *reducing, const cumo_array *array);

/* The array is current on the host. The result is what the reduction would pick from `positions`, as Int32. */
cumo_storage *cumo_find_extremes_on_host(cumo_call *call, const cumo_reducing *reducing, const cumo_array *array,
                                         const cumo_layout *positions);

#endif
