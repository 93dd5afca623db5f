/* Changes what one loaded library calls, and leaves the rest of the process alone. */
#ifndef CUMO_CUDA_LIBRARY_IMPORTS_H
#define CUMO_CUDA_LIBRARY_IMPORTS_H

/* From now on the library that holds `member` calls `replacement` for the function `name`, if it imports one. */
void cumo_library_redirect(const void *member, const char *name, void *replacement);

#endif
