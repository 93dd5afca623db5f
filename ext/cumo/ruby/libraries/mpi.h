#ifndef CUMO_RUBY_MPI_H
#define CUMO_RUBY_MPI_H
#include "ruby/binding.h"

void cumo_rb_init_mpi(VALUE routines);

#endif
