/* What DLPack, MemoryView and the C API share. */
#ifndef CUMO_RUBY_EXCHANGE_H
#define CUMO_RUBY_EXCHANGE_H
#include "ops/exchange/import.h"
#include "ruby/binding.h"

/* Gives an export that the caller must release, or raises. Terms that allow writing fail on a frozen array. */
cumo_export *cumo_rb_export(VALUE array, const cumo_export_terms *terms);

/* The same, but gives NULL where the array or the terms are the cause. */
cumo_export *cumo_rb_export_if_possible(VALUE array, const cumo_export_terms *terms);

/* If the import still has its lender afterwards, whether or not this raises, it remains the caller's. */
VALUE cumo_rb_import_memory(cumo_import *import);

/* From the `copy:` keyword. */
cumo_copying cumo_rb_to_copying(VALUE copy);

void cumo_rb_init_dlpack(void);
void cumo_rb_init_memory_view(void);
void cumo_rb_init_api(void);

#endif
