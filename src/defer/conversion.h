/* Turning the program's elements into the file's as they are buffered. */
#pragma once

#include "defer/profile.h"
#include "host/converters.h"

struct conversion {
    struct conversion *next;
    hid_t memory_type;
    hid_t predefined; /* the program's identifier for it, if that can never change */
    size_t memory_size;
    bool identical, possible;
    struct converter converter; /* unless it is identical */
    unsigned n_fields; /* the bytes of a file element that get written, unless that is all */
    struct field fields[];
};

/* Whether a type's bytes are its whole value: no variable-length data and no references. */
bool type_is_plain(hid_t type, bool *has_members);

/* A plain file type and what is known of converting to it. Datasets that are made one after another
 * mostly have the same, and share it. */
struct kind {
    size_t references;
    hid_t type;
    bool has_members, native;
    struct conversion *conversions;
};

/* NULL if the type is not plain, or without memory. */
struct kind *kind_of(const struct handle *handle, hid_t type);
void kind_release(struct kind *kind);

/* NULL if writes from this type cannot be buffered. */
const struct conversion *conversion_from(struct dataset *dataset, hid_t memory_type);

/* The space that converting takes. */
size_t conversion_bytes(const struct profile *profile, const struct conversion *conversion,
                        size_t elements);

/* Converts in place, and packs the written fields. */
bool conversion_apply(const struct profile *profile, const struct conversion *conversion,
                      size_t elements, unsigned char *values);
