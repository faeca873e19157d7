/* Getting a dataset ready for a call that goes straight to the connector below. */
#pragma once

#include "defer/write.h"

/* Whether we cannot bound the handle's effect: it is virtual, or has no identity. */
bool forward_may_alias(struct handle *handle);

/* Does nothing unless it may. */
void forward_drain_for_alias(struct handle *handle, bool writing, enum drain_reason reason);

void forward_before_write(const struct write *write);

/* Returns false if the dataset has lost buffered data. */
bool forward_before_read(const struct write *read);
