#include "backend/cuda/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "build_config.h"

#define OLDEST_MAJOR 12
#define NEWEST_MAJOR 13

static void *
open_in(const char *root, const char *folder, const char *stem, int major)
{
    char path[1024];
    if (!root) return NULL;
    snprintf(path, sizeof path, "%s%slib%s.so.%d", root, folder, stem, major);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void *
cumo_library_open(const char *stem, int newest, int oldest, const char *package, cumo_error *error)
{
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), CUMO_TOOLKIT_ROOT, "/usr/local/cuda"};
    for (int major = newest; major >= oldest; major--) {
        void *library = open_in("", "", stem, major);
        for (size_t i = 0; !library && i < sizeof roots / sizeof *roots; i++) {
            library = open_in(roots[i], "/lib64/", stem, major);
            if (!library) library = open_in(roots[i], "/lib/", stem, major);
        }
        if (library) return library;
    }
    cumo_error_set(error, CUMO_ERROR_CUDA,
                   "lib%s.so.%d was not found: install %s, or set CUDA_HOME to the CUDA Toolkit", stem, newest,
                   package);
    return NULL;
}

void *
cumo_toolkit_open(const char *stem, int newest_major, const char *package, cumo_error *error)
{
    int newest = newest_major < NEWEST_MAJOR ? newest_major : NEWEST_MAJOR;
    return cumo_library_open(stem, newest, OLDEST_MAJOR, package, error);
}

bool
cumo_library_bind(void *library, const char *stem, const cumo_symbol *symbols, size_t count, cumo_error *error)
{
    for (size_t i = 0; library && i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function) {
            return cumo_error_fail(error, CUMO_ERROR_CUDA, "lib%s lacks %s: upgrade it to CUDA %d or later", stem,
                                   symbols[i].name, OLDEST_MAJOR);
        }
        memcpy(symbols[i].target, &function, sizeof function);
    }
    return library != NULL;
}
