/* What a transfer property list asks of a write. */
#pragma once

#include "defer/conversion.h"

bool transfer_has_transform(hid_t dxpl);
bool transfer_is_collective(hid_t dxpl);

/* A copy of the list, with the transfer mode set. */
hid_t transfer_copy(hid_t dxpl, bool collective);

/* False if the list has something that only the real write can honour. */
bool transfer_allows_buffering(hid_t dxpl, const struct profile *profile,
                               const struct conversion *conversion);
