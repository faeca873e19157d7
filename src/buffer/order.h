/* Getting a dataset ready for a call that goes straight to the connector below. */
#pragma once

#include "request/request.h"

/* Whether we cannot bound the handle's effect: it is virtual, or has no identity. */
bool order_may_alias(struct handle *handle);

/* Does nothing unless it may. */
void order_before_alias(struct handle *handle, bool writing, enum drain_reason reason);

void order_before_write(struct request *write);

/* Returns false if the dataset has lost buffered data. */
bool order_before_read(struct request *read);

/* Whether a read or write may need data that is locked, or in a file that is busy. */
bool order_is_blocked(struct handle *handle);

/* Fails a call that needs locked data in the file. `dataset` is NULL if it may be any. */
herr_t order_refuse(const struct dataset *dataset);

/* Takes the place of the read below, where that may need locked data. */
herr_t order_read_locked(struct request *read);
