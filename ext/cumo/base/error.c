#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void
cumo_error_set(cumo_error *error, cumo_error_kind kind, const char *format, ...)
{
    if (error->kind != CUMO_OK) return;
    va_list arguments;
    va_start(arguments, format);
    error->kind = kind;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
