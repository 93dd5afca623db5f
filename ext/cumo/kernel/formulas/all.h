/* The formulas of every dtype. Generated kernels include just those that they use. */
#ifndef CUMO_FORMULA_ALL_H
#define CUMO_FORMULA_ALL_H
#include "kernel/formulas/philox.h"

#define CUMO_DTYPE bit
#include "kernel/formulas/bit.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE int8
#include "kernel/formulas/integer.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE int16
#include "kernel/formulas/integer.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE int32
#include "kernel/formulas/integer.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE int64
#include "kernel/formulas/integer.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE uint8
#include "kernel/formulas/integer.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE uint16
#include "kernel/formulas/integer.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE uint32
#include "kernel/formulas/integer.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE uint64
#include "kernel/formulas/integer.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE hfloat
#include "kernel/formulas/half.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE bfloat
#include "kernel/formulas/half.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE sfloat
#include "kernel/formulas/float.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE dfloat
#include "kernel/formulas/float.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE scomplex
#include "kernel/formulas/complex.h"
#undef CUMO_DTYPE
#define CUMO_DTYPE dcomplex
#include "kernel/formulas/complex.h"
#undef CUMO_DTYPE

#endif
