/* The HDF5 library that loaded the plugin. The plugin links none, and calls it as h5.H5Xname(). */
#pragma once

#include "host/functions.h"

#include <hdf5.h>
#include <stdbool.h>

/* Constants such as H5F_ACC_RDWR would call the library. */
#undef H5OPEN
#undef H5CHECK
#define H5OPEN
#define H5CHECK

#define HOST_VERSION(major, minor, release) ((major)*10000U + (minor)*100U + (release))

struct host {
#define X(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    HOST_FUNCTIONS(X)
#undef X
#define X(name, symbol) const hid_t *name; /* NOLINT(bugprone-macro-parentheses) */
    HOST_IDENTIFIERS(X)
#undef X
#define X(result, name, parameters)                                                                \
    result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
    HOST_OPTIONALS(X)
    HOST_INTERNALS(X)
    HOST_OPTIONAL_INTERNALS(X)
#undef X

    void *library;
    unsigned version;
    bool supported;     /* 1.14 or 2; any other gets a plain passthrough */
    bool tested;        /* only then do we trust what HDF5 does not promise: see docs/host.md */
    bool has_internals; /* all of HOST_INTERNALS */
};

extern struct host h5;

/* The HDF5 that the code at this address is part of or linked to, as a dlopen handle, or NULL. */
void *host_library_of(const void *address);

bool host_is(void *library);

/* Fills in `h5`. Returns NULL, or the name of a symbol that the library lacks. */
const char *host_bind(void *library);

/* Whether the function is HDF5's own. If HDF5 is part of a larger object, none is known to be. */
bool host_owns(const void *function);

/* A symbol as the host itself would resolve it, which for MPI may be the program's own wrapper. */
void *host_symbol(const char *name);
