/* Taking the data of an examined write, as pieces in the file's type. */
#pragma once

#include "request/request.h"

/* The memory that request_deliver takes for itself. */
size_t request_staging_bytes(const struct request *write);

/* Gives the place for a piece's values, or NULL to give up. */
typedef unsigned char *piece_sink(const struct piece *piece, void *context);

/* If it fails, the pieces already handed over are whole, and forwarding the write still gives the
 * right result. */
bool request_deliver(const struct request *write, piece_sink *sink, void *context);
