/* The connector below. */
#pragma once

#include "base/list.h"
#include "host/errors.h"
#include "report/options.h"

struct lower {
    const H5VL_class_t *class;
    hid_t id;
    uint64_t stack; /* see lower_stack */
    /* It stores ordinary HDF5 files by passing every call to native, so it can take any selection,
     * many datasets at once, reads and encoded chunks. Any other gets one block at a time. */
    bool native;
    bool takes_chunks;
    bool has_tokens;
};

/* True from the start of one of the program's calls until it goes below or returns. Otherwise a
 * callback comes from inside native, which may have any metadata locked: nothing may be written. */
extern bool call_is_fresh;

/* Calls a callback of the connector below, as H5VLdataset_get and its kin would. Going through
 * those would print each error twice. We never ask for a request token: every call completes. */
#define LOWER_OR(failure, lower, callback, ...)                                                    \
    (call_is_fresh = false,                                                                        \
     (lower)->class->callback                                                                      \
         ? (lower)->class->callback(__VA_ARGS__)                                                   \
         : (FAIL(bad_value, "the connector below has no %s callback", #callback), (failure)))
#define LOWER(lower, callback, ...) LOWER_OR(-1, lower, callback, __VA_ARGS__)
#define LOWER_OBJECT(lower, callback, ...) LOWER_OR((void *)NULL, lower, callback, __VA_ARGS__)

/* A digest of the connectors that the options name, from the top down. Native alone is 0. */
uint64_t lower_stack(const struct options *options);

/* A connector would take another's objects for its own. False comes with an error. */
bool lower_is_same(const struct lower *one, const struct lower *other);

/* A copy of `fapl` that selects the connector that the options name, or an error. */
hid_t lower_fapl(const struct options *options, hid_t fapl, struct lower *lower);

struct file_open_args {
    const char *name;
    unsigned flags;
    hid_t fcpl; /* negative to open a file that exists */
    hid_t fapl, dxpl;
};

/* Opens or creates a file through the connector that the options name, and describes that. */
void *lower_open(const struct options *options, const struct file_open_args *opening,
                 struct lower *lower);

herr_t lower_capabilities(const struct options *options, uint64_t *flags);

/* Lets go of every connector. If HDF5 is closing, it has done or will do so itself. */
void lower_release_all(bool closing);
