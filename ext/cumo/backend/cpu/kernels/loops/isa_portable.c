#define CUMO_LOOP_SET cumo_portable_loops
#define WITH_COMPLEX 1
#include "backend/cpu/kernels/loops/loop_set.h"
