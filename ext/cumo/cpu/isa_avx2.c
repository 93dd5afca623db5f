#define CUMO_LOOP_SET cumo_avx2_loops
#define WITH_COMPLEX 0
#include "cpu/loop_set.h"
