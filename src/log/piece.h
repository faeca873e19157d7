/* A piece is the unit of buffered data: a box of elements, perhaps strided, perhaps only some bytes
 * of each element, with its values packed in row-major order. */
#pragma once

#include "log/box.h"

#include <stddef.h>

/* Bytes of an element, as when a write sets one member of a compound. */
struct field {
    uint32_t offset, size;
};

/* A view: it owns nothing. */
struct piece {
    unsigned rank, n_fields; /* no fields means whole elements */
    size_t element;
    const uint64_t *start, *count;
    const uint64_t *step; /* NULL where every step is 1 */
    const struct field *fields;
    const unsigned char *values;
};

/* The part of a piece that lies in a box. */
struct clip {
    uint64_t skipped[MAX_RANK], start[MAX_RANK], count[MAX_RANK];
};

static inline uint64_t piece_step(const struct piece *piece, unsigned d)
{
    return piece->step ? piece->step[d] : 1;
}

/* One past the last coordinate. */
static inline uint64_t piece_end(const struct piece *piece, unsigned d)
{
    return piece->start[d] + (piece->count[d] - 1) * piece_step(piece, d) + 1;
}

/* The bytes of values for each element. */
static inline size_t piece_width(const struct piece *piece)
{
    size_t width = piece->n_fields ? 0 : piece->element;
    for (unsigned i = 0; i < piece->n_fields; i++)
        width += piece->fields[i].size;
    return width;
}

static inline size_t piece_bytes(const struct piece *piece)
{
    return volume(piece->rank, piece->count) * piece_width(piece);
}

/* False if nothing of the piece lies in the box. */
bool piece_clip(const struct piece *piece, const struct box *box, struct clip *clip);

/* The clipped part as a piece of its own, without values. It points into both. */
static inline struct piece piece_cropped(const struct piece *piece, const struct clip *clip)
{
    struct piece part = *piece;
    part.start = clip->start;
    part.count = clip->count;
    part.values = NULL;
    return part;
}

/* Packs the values of that part. */
void piece_copy_cropped(const struct piece *piece, const struct clip *clip, void *values);

/* Copies what lies in `frame` to `image`, an array of that box. */
void piece_paint(const struct piece *piece, const struct box *frame, void *image);

/* Marks what lies in `frame`, with a bit for each byte or for each element. */
void piece_mark(const struct piece *piece, const struct box *frame, bool bytes, uint64_t *bitmap);

/* The values of `frame`, if the piece holds them all, whole and next to each other. Else NULL. */
const void *piece_view(const struct piece *piece, const struct box *frame);

/* A piece's stored form, which is a multiple of 8 bytes and holds no pointer. */
size_t piece_stored_size(const struct piece *piece);

/* Stores all but the values, and returns where they go. */
unsigned char *piece_store(const struct piece *piece, void *stored);

/* The caller sets the rank and the element size. */
void piece_load(struct piece *piece, const void *stored);
