/* How the positions of layouts relate, decided without reading any index table. */
#ifndef CUMO_OVERLAP_H
#define CUMO_OVERLAP_H
#include "base/layout.h"

/* Inclusive bounds on a layout's positions. */
typedef struct {
    int64_t low, high;
} cumo_span;

cumo_span cumo_layout_span(const cumo_layout *layout);

/* False only when the two certainly share no position. */
bool cumo_layouts_may_overlap(const cumo_layout *a, const cumo_layout *b);

/* Whether both move alike along every axis when broadcast together, from offsets that may differ. */
bool cumo_layouts_move_alike(const cumo_layout *a, const cumo_layout *b);

/* Whether both give the same position at every coordinate. */
bool cumo_layouts_coincide(const cumo_layout *a, const cumo_layout *b);

/* Whether an array's layout is known to reach no position twice. */
bool cumo_layout_is_distinct(const cumo_layout *layout);

#endif
