/* Turning the program's elements into the file's as they are buffered. */
#pragma once

#include "defer/profile.h"

struct conversion {
    struct conversion *next;
    hid_t memory_type;
    hid_t predefined; /* the program's identifier for it, if that can never change */
    size_t memory_size;
    bool identical, possible;
    unsigned n_fields; /* the bytes of a file element that get written, unless that is all */
    struct field fields[];
};

/* Whether a type's bytes are its whole value: no variable-length data and no references. */
bool type_is_plain(hid_t type, bool *has_members);

/* A copy of a plain type that H5Fget_obj_ids does not list, so the program cannot close it. */
hid_t type_keep(const struct handle *handle, hid_t type);
void type_drop(hid_t kept);

/* NULL if writes from this type cannot be buffered. */
const struct conversion *conversion_from(struct dataset *dataset, hid_t memory_type);

void conversions_free(struct conversion *conversion);

/* The space that converting takes. */
size_t conversion_bytes(const struct profile *profile, const struct conversion *conversion,
                        size_t elements);

/* Converts in place, and packs the written fields. */
bool conversion_apply(const struct profile *profile, const struct conversion *conversion,
                      size_t elements, unsigned char *values);
