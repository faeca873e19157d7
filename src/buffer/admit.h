/* Buffering a write or an extent on this process alone. */
#pragma once

#include "request/request.h"

/* Whether buffering the write is exact and pays. If not, write->reason says why. */
bool admit_wants(struct request *write);

/* Buffers a write that admit_wants accepted. False means that it must be forwarded after all. */
bool admit_take(struct request *write);

/* Buffers a new extent, if it only grows. */
bool admit_extent(struct handle *handle, const uint64_t *dims);
