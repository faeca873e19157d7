/* What a transfer property list asks of a write. */
#pragma once

#include "defer/conversion.h"

bool transfer_has_transform(hid_t dxpl);
bool transfer_is_collective(hid_t dxpl);
hid_t transfer_new_collective(void);

/* False if the list has something that only the real write can honour. */
bool transfer_allows_buffering(hid_t dxpl, const struct profile *profile,
                               const struct conversion *conversion);
