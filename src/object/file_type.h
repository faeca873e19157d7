/* A dataset's type, and what is known of converting to it. Datasets that are made one after another
 * mostly have the same, and share it. */
#pragma once

#include "host/converters.h"
#include "log/piece.h"
#include "object/handle.h"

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

struct file_type {
    size_t references;
    hid_t id;
    bool has_members, native;
    struct conversion *conversions;
};

/* Whether a type's bytes are its whole value: no variable-length data and no references. */
bool type_is_plain(hid_t type, bool *has_members);

/* A copy of a plain type that H5Fget_obj_ids does not list, so the program cannot close it. */
hid_t type_keep(const struct handle *handle, hid_t type);

/* NULL if the type is not plain, or without memory. */
struct file_type *file_type_of(const struct handle *handle, hid_t type);
void file_type_release(struct file_type *file_type);

void file_type_forget_conversions(struct file_type *file_type);

/* While this is positive none may be forgotten: a write that is waiting for a drain holds one. */
extern unsigned conversions_pins;
