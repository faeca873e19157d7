/* A dataset and the plain array that models it. Every rank calls every function that writes, even
 * for another rank's independent write, so each keeps the whole model without communicating. */
#pragma once

#include "file.h"
#include "patch.h"

enum {
    ROWS = 48,
    CHUNK_ROWS = 16,
    PRIMED_ROWS = 12
};

enum layout {
    CONTIGUOUS,
    CHUNKED,
    COMPRESSED
};

enum element {
    PLAIN,     /* int in memory and in the file */
    CONVERTED, /* int in memory, big-endian and 64 bits in the file */
    FIELDS     /* a compound; successive calls write one field after another, then all */
};

struct shape {
    const char *name;
    enum layout layout;
    enum element element;
    bool flat; /* 1-D */
};

/* All that native can write with several ranks: it cannot convert for a compressed dataset. */
extern const struct shape shapes[8];

struct sheet {
    struct file *file;
    struct shape shape;
    char name[16];
    hid_t id;
    hsize_t rows;
    int *model;
    int calls;
    bool spread_memory; /* whether buffers have a gap after each element */
};

struct sheet *sheet_create(struct file *file, const struct shape *shape, hsize_t rows);
void sheet_open(struct sheet *sheet, hid_t location);
void sheet_close(struct sheet *sheet);
/* Closes and opens it. Natively, a collective write leaves cached compressed chunks stale. */
void sheet_drop_cache(struct sheet *sheet);
/* Frees the model and leaves the dataset out of the file's last check. */
void sheet_forget(struct sheet *sheet);
void sheet_resize(struct sheet *sheet, hsize_t rows);

/* One H5Dwrite, or H5Dwrite_multi for several sheets. The models take the write if `applies`.
 * A rank with nothing to write makes no independent call. */
herr_t sheets_try_write(size_t count, struct sheet *const *sheets, const struct plan *plans,
                        hid_t transfer, bool applies);
void sheet_write(struct sheet *sheet, struct plan plan, hid_t transfer);
/* A collective write of one block by each rank. */
void sheet_write_blocks(struct sheet *sheet, struct patch patch, int shift);
void sheet_write_alone(struct sheet *sheet, struct patch patch, int rank);

/* Whether its small collective writes must be held back. */
bool sheet_defers(const struct sheet *sheet);
size_t sheet_element_bytes(const struct sheet *sheet); /* in the file */

/* Writes the first PRIMED_ROWS rows collectively, proves that this left data pending if it should,
 * and ends with a barrier. */
void sheet_prime(struct sheet *sheet);
/* A new sheet of ROWS rows, primed. */
struct sheet *sheet_primed(struct file *file, const struct shape *shape);

/* Reads on this rank and compares with the model. `what` names the read in a failure. */
void sheet_check_patch(const struct sheet *sheet, struct patch patch, hid_t transfer,
                       const char *what);
void sheet_check(const struct sheet *sheet, const char *what);
/* The same, through a handle of its own. */
void sheet_check_at(const struct sheet *sheet, hid_t location, const char *what);
/* Between barriers, each rank in turn reads everything while the others wait. */
void sheet_check_in_turn(const struct sheet *sheet);
