/* Pending copies that keep old values for their readers while an update goes ahead. None of them runs anything. */
#ifndef CUMO_COPIES_H
#define CUMO_COPIES_H
#include "graph/node.h"

/* New storage that has the old values outside the region, and anything inside it. */
cumo_storage *cumo_record_rest(cumo_call *call, cumo_storage *old, const cumo_layout *region, int place);

/* Whether that copies only a thin border of a large array, rather than all of it. */
bool cumo_leaves_thin_border(const cumo_storage *old, const cumo_layout *region, int place);

/* The values from before an update that saves its region: the update's result, with the saved part put back.
 * `depth` tells through how many updates in a row readers then look back. */
cumo_storage *cumo_record_undoing(cumo_call *call, cumo_node *update, int depth);

#endif
