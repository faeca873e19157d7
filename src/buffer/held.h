/* Handles that the program has closed and we have not, and closing a dataset's handle below. */
#pragma once

#include "object/dataset.h"

/* What native spends on them all. */
extern size_t held_bytes;

void held_add(struct handle *handle, size_t charge);

/* Makes it an ordinary handle again. */
struct handle *held_take(struct dataset *dataset);

/* Two opens along the same path give the same object under the same name, until a link is deleted
 * or moved. Remembers that `child` is `name` in `parent`; without memory, nothing. */
void path_set(struct handle *child, const struct handle *parent, const char *name);
void paths_forget(void);

/* A handle whose path is stale or unknown is never found. */
struct handle *held_find(const struct handle *parent, const char *name);

/* The dataset may go with it, but the handle stays. A failure becomes the file's. */
void close_below(struct handle *handle, hid_t dxpl);
