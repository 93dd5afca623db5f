/* Copies an array to a chosen device. */
#ifndef CUMO_RELOCATE_H
#define CUMO_RELOCATE_H
#include "graph/array.h"

/* Where the array is, or will be computed: a device's number or CUMO_HOST. An array without elements is on none. */
bool cumo_array_place(cumo_call *call, const cumo_array *array, int *place);

/* A new dense array on the device. It never waits, unless the elements come from the host. */
cumo_array *cumo_relocate(cumo_call *call, cumo_array *array, int device);

#endif
