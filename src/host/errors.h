/* Working inside the program's call without disturbing its error stack or printing. */
#pragma once

#include "host/host.h"

/* Almost every HDF5 function clears the error stack, and HDF5 calls back while it cleans up. */
hid_t errors_save(void);
void errors_restore(hid_t saved);

/* Does nothing unless `id` is an identifier. */
void close_keeping_errors(herr_t (*close)(hid_t), hid_t id);

/* Between mute and unmute, a failing HDF5 function prints nothing. The stack is left alone. */
struct printer {
    unsigned is_v2;
    H5E_auto2_t print2;
    herr_t (*print1)(void *);
    void *data;
};
struct printer errors_mute(void);
void errors_unmute(struct printer printer);

/* Both: whatever fails in between leaves no trace. */
struct quiet {
    hid_t saved;
    struct printer printer;
};
struct quiet quiet_begin(void);
void quiet_end(struct quiet quiet);

#define BETWEEN(type, begin, end, ...)                                                             \
    do {                                                                                           \
        type outer_ = begin;                                                                       \
        __VA_ARGS__;                                                                               \
        end(outer_);                                                                               \
    } while (0)

/* The same around one statement. */
#define KEEPING_ERRORS(...) BETWEEN(hid_t, errors_save(), errors_restore, __VA_ARGS__)
#define QUIETLY(...) BETWEEN(struct quiet, quiet_begin(), quiet_end, __VA_ARGS__)

/* Copies the innermost message on the stack, which names the cause, and clears the stack. */
void errors_take_cause(char *text, size_t size);

/* Pushes an error for the program to see, and returns -1. Call no HDF5 function afterwards. */
#define FAIL(kind, ...) errors_push(__FILE__, __func__, __LINE__, *h5.kind, __VA_ARGS__)
__attribute__((format(printf, 5, 6))) herr_t errors_push(const char *file, const char *function,
                                                         unsigned line, hid_t kind,
                                                         const char *format, ...);

/* One line on stderr, for what has no other way out. */
__attribute__((format(printf, 1, 2))) void errors_print(const char *format, ...);
