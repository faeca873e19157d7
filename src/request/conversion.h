/* Turning the program's elements into the file's as they are buffered. */
#pragma once

#include "object/dataset.h"

/* NULL if writes from this type cannot be buffered. */
const struct conversion *conversion_from(struct dataset *dataset, hid_t memory_type);

/* The space that converting takes. */
size_t conversion_bytes(const struct layout *layout, const struct conversion *conversion,
                        size_t elements);

/* Converts in place, and packs the written fields. */
bool conversion_apply(const struct layout *layout, const struct conversion *conversion,
                      size_t elements, unsigned char *values);
