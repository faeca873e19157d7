/* What must be written before each operation, so that it sees what native would show. */
#pragma once

#include "defer/handle.h"

/* The callbacks whose operations differ in what they can see. */
enum callback {
    ATTRIBUTE_ANY,
    ATTRIBUTE_OPTIONAL,
    DATASET_GET,
    DATASET_SPECIFIC,
    DATASET_OPTIONAL,
    DATATYPE_ANY,
    FILE_GET,
    FILE_SPECIFIC,
    FILE_OPTIONAL,
    GROUP_GET,
    GROUP_SPECIFIC,
    GROUP_OPTIONAL,
    LINK_CREATE,
    LINK_MOVE,
    LINK_GET,
    LINK_SPECIFIC,
    OBJECT_OPEN,
    OBJECT_COPY,
    OBJECT_GET,
    OBJECT_SPECIFIC,
    OBJECT_OPTIONAL,
    UNKNOWN_OPTIONAL,
    CALLBACKS
};

/* Only a parallel HDF5 names these. */
enum {
    NATIVE_GET_MPI_ATOMICITY = 26,
    NATIVE_SET_MPI_ATOMICITY = 27
};

struct rule;

/* Drains what the operation can see. NULL comes with an error: the operation must not go ahead. */
const struct rule *barrier_before(struct handle *handle, enum callback callback, int operation);

/* Returns the operation's status, which is a failure if it should have written lost data. */
herr_t barrier_after(const struct rule *rule, const struct handle *handle, herr_t status);

/* Positive in a call that the program makes from inside another, as in an iteration. */
extern unsigned operations_open;

/* Forwards an operation on `handle` between the two. */
#define GUARDED(handle, callback, operation, member, ...)                                          \
    __extension__({                                                                                \
        const struct rule *rule = barrier_before(handle, callback, (int)(operation));              \
        operations_open += rule != NULL;                                                           \
        rule ? barrier_after(rule, handle, BELOW(lower_of(handle), member, __VA_ARGS__)) : -1;     \
    })

/* Drains a file with every rank present, and any that is mounted with it. */
void barrier_file(struct file *file, enum drain_reason reason);
