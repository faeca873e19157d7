#include "check.h"

#include <hdf5.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#pragma weak H5Eprint2 /* some suites have no HDF5 */

__attribute__((weak)) void on_failed_check(const char *message)
{
    fprintf(stderr, "%s\n", message);
}

void give_up_at(const char *file, int line, const char *format, ...)
{
    char what[512], message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    snprintf(message, sizeof message, "%s:%d: %s", file, line, what);
    if (H5Eprint2)
        H5Eprint2(H5E_DEFAULT, stderr);
    on_failed_check(message);
    abort();
}

void equal_at(const char *file, int line, const char *what, int64_t found, int64_t expected)
{
    if (found != expected)
        give_up_at(file, line, "%s is %" PRId64 ", not %" PRId64, what, found, expected);
}

int64_t not_negative_at(const char *file, int line, const char *call, int64_t result)
{
    if (result < 0)
        give_up_at(file, line, "%s failed", call);
    return result;
}
