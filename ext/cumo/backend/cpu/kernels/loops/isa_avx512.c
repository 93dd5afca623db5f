#define CUMO_LOOP_SET cumo_avx512_loops
#define WITH_COMPLEX 0
#include "backend/cpu/kernels/loops/loop_set.h"
