/* What must be written before each operation, so that it sees what native would show. */
#pragma once

#include "object/handle.h"

/* The callbacks whose operations differ in what they can see. */
enum callback {
    METADATA_ONLY, /* attributes, datatypes, opens, new links, and most queries */
    ATTRIBUTE_SPECIFIC,
    DATASET_GET,
    DATASET_SPECIFIC,
    FILE_GET,
    FILE_SPECIFIC,
    GROUP_SPECIFIC,
    LINK_MOVE,
    LINK_SPECIFIC,
    OBJECT_COPY,
    OBJECT_SPECIFIC,
    ATTRIBUTE_OPTIONAL, /* from here native numbers the operations */
    DATASET_OPTIONAL,
    FILE_OPTIONAL,
    GROUP_OPTIONAL,
    OBJECT_OPTIONAL,
    UNKNOWN_OPTIONAL,
    CALLBACKS
};

struct rule;

/* Drains what the operation can see. NULL comes with an error: the operation must not go ahead. */
const struct rule *barrier_before(struct handle *handle, enum callback callback, int operation);

/* The same, for an operation that goes below at once, and is followed by barrier_leave. */
const struct rule *barrier_enter(struct handle *handle, enum callback callback, int operation);

/* Returns the operation's status, which is a failure if it should have written lost data. */
herr_t barrier_leave(const struct rule *rule, struct file *file, herr_t status);

/* Positive in a call that the program makes from inside another, as in an iteration. */
extern unsigned operations_open;

/* Drains a file, and any that is mounted with it. */
void barrier_file(struct file *file, bool with_every_rank, enum drain_reason reason);
