/* The datatypes that sequences use, and values for them. Types of one family convert to each other.
 */
#pragma once

#include <hdf5.h>
#include <stdbool.h>

enum family {
    NUMBER,
    ENUMERATION,
    STRING,
    ARRAY,
    RECORD,
    OPAQUE,
    /* The rest hold pointers or file addresses. */
    SEQUENCE,
    TEXT,
    RECORD_WITH_TEXT,
    OLD_REFERENCE,
    NEW_REFERENCE
};

enum {
    LARGEST_ELEMENT = 64,
    POINTEE_SIZE = 16
};

struct type {
    const char *name;
    hid_t id;
    size_t size;
    enum family family;
    bool partial; /* some fields of a record: a memory type only */
    bool padded;
    unsigned char significant[LARGEST_ELEMENT]; /* 0 for a byte of padding, else 0xff */
    unsigned char *pool;
};

void types_create(void);
const struct type *any_file_type(bool allow_pointers);
const struct type *any_attribute_type(bool allow_pointers); /* one of a few */
const struct type *any_relative(const struct type *type);
const struct type *any_stranger(const struct type *type);
bool is_flat(const struct type *type);

/* The buffer has room for POINTEE_SIZE more bytes per element. References point into `location`. */
void values_make(const struct type *type, void *buffer, size_t count, hid_t location);
/* Ruins the values and what they point to, as a caller may once a write has returned. */
void values_ruin(const struct type *type, void *buffer, size_t count);
void values_prepare_read(const struct type *type, void *buffer, size_t count);
/* Observes what was read, without padding, and releases it. */
void values_observe(const struct type *type, void *buffer, size_t count);
