/* Reads and writes through each form of the call. Each takes over the selections it is given. */
#pragma once

#include "selection.h"

enum direction {
    READ,
    WRITE
};

enum {
    MAX_BATCH = 4
};

/* Mostly the dataset's own type, and otherwise one that converts to it. */
const struct type *any_memory_type(const struct dataset *dataset);

void transfer(enum direction direction, struct handle *handle, const struct type *type,
              struct selection file);
void transfer_batch(enum direction direction, size_t count, struct handle **handles,
                    const struct selection *files);
void read_whole(struct handle *handle);
