/* How a handle was reached: a chain of names from some earlier handle. Two opens along the same
 * chain give the same object under the same name, until a link is deleted or moved. */
#pragma once

#include "defer/handle.h"

/* Remembers that `child` is `name` in `parent`. Without memory it remembers nothing. */
void path_set(struct handle *child, const struct handle *parent, const char *name);

const char *path_name(const struct path *path);

/* Makes every path stale. */
void paths_forget(void);

/* An index of handles by their paths. A handle whose path is stale or unknown is never found. */
void path_index(struct handle *handle);
void path_unindex(struct handle *handle);
struct handle *path_find(const struct handle *parent, const char *name);
