#include "log/piece.h"

#include "log/lattice.h"

/* Stored, a piece is this, then its starts, counts, steps, fields and values. */
struct header {
    uint32_t n_fields, strided;
};

/* How many of the piece's coordinates lie below `limit`. */
static inline uint64_t count_below(const struct piece *piece, unsigned d, uint64_t limit)
{
    if (limit <= piece->start[d])
        return 0;
    uint64_t distance = limit - piece->start[d];
    return min_u64(piece->count[d], piece->step ? (distance - 1) / piece->step[d] + 1 : distance);
}

bool piece_clip(const struct piece *piece, const struct box *box, struct clip *clip)
{
    for (unsigned d = 0; d < piece->rank; d++) {
        uint64_t skipped = count_below(piece, d, box->start[d]);
        clip->count[d] = count_below(piece, d, box->start[d] + box->count[d]) - skipped;
        if (clip->count[d] == 0)
            return false;
        clip->skipped[d] = skipped;
        clip->start[d] = piece->start[d] + skipped * piece_step(piece, d);
    }
    return true;
}

void piece_copy_cropped(const struct piece *piece, const struct clip *clip, void *values)
{
    size_t width = piece_width(piece), to_pitch = width, from_pitch = width;
    struct lattice lattice;
    lattice_init(&lattice, width);
    for (unsigned d = piece->rank; d-- > 0;) {
        lattice_add(&lattice, clip->count[d], to_pitch, from_pitch);
        to_pitch *= clip->count[d];
        from_pitch *= piece->count[d];
    }
    lattice_copy(&lattice, values,
                 piece->values + linear_index(piece->rank, piece->count, clip->skipped) * width);
}

struct placement {
    struct lattice lattice;
    size_t to, from;
};

/* Where `width` bytes of each clipped element go in the frame, and where they lie in the piece. */
static inline void place(const struct piece *piece, const struct clip *clip,
                         const struct box *frame, size_t width, size_t to_pitch, size_t from_pitch,
                         struct placement *out)
{
    lattice_init(&out->lattice, width);
    out->to = out->from = 0;
    for (unsigned d = piece->rank; d-- > 0;) {
        size_t to_step = to_pitch * piece_step(piece, d);
        lattice_add(&out->lattice, clip->count[d], to_step, from_pitch ? from_pitch : to_step);
        out->to += (clip->start[d] - frame->start[d]) * to_pitch;
        out->from += clip->skipped[d] * from_pitch;
        to_pitch *= frame->count[d];
        from_pitch *= piece->count[d];
    }
}

static struct field field_of(const struct piece *piece, unsigned i)
{
    return piece->n_fields ? piece->fields[i] : (struct field){0, (uint32_t)piece->element};
}

void piece_paint(const struct piece *piece, const struct box *frame, void *image)
{
    struct clip clip;
    if (!piece_clip(piece, frame, &clip))
        return;
    const unsigned char *values = piece->values;
    size_t width = piece_width(piece);
    unsigned i = 0;
    do {
        struct field field = field_of(piece, i);
        struct placement at;
        place(piece, &clip, frame, field.size, piece->element, width, &at);
        lattice_copy(&at.lattice, (char *)image + at.to + field.offset, values + at.from);
        values += field.size;
    } while (++i < piece->n_fields);
}

void piece_mark(const struct piece *piece, const struct box *frame, bool bytes, uint64_t *bitmap)
{
    struct clip clip;
    if (!piece_clip(piece, frame, &clip))
        return;
    unsigned i = 0;
    do {
        struct field field = bytes ? field_of(piece, i) : (struct field){0, 1};
        struct placement at;
        place(piece, &clip, frame, field.size, bytes ? piece->element : 1, 0, &at);
        lattice_mark(&at.lattice, bitmap, at.to + field.offset);
    } while (bytes && ++i < piece->n_fields);
}

const void *piece_view(const struct piece *piece, const struct box *frame)
{
    unsigned rank = piece->rank;
    struct clip clip;
    if (piece->n_fields || !piece_clip(piece, frame, &clip) ||
        !same_coordinates(rank, clip.count, frame->count) ||
        run_length(rank, piece->count, frame->count) != volume(rank, frame->count))
        return NULL;
    return piece->values + linear_index(rank, piece->count, clip.skipped) * piece->element;
}

size_t piece_stored_size(const struct piece *piece)
{
    return sizeof(struct header) + (piece->step ? 3 : 2) * piece->rank * sizeof(uint64_t) +
           piece->n_fields * sizeof(struct field) + (piece_bytes(piece) + 7) / 8 * 8;
}

unsigned char *piece_store(const struct piece *piece, void *stored)
{
    unsigned rank = piece->rank;
    struct header *header = stored;
    *header = (struct header){piece->n_fields, piece->step != NULL};
    uint64_t *at = (uint64_t *)(header + 1);
    copy_coordinates(rank, at, piece->start);
    copy_coordinates(rank, at += rank, piece->count);
    if (piece->step)
        copy_coordinates(rank, at += rank, piece->step);
    struct field *fields = (struct field *)(at + rank);
    for (unsigned i = 0; i < piece->n_fields; i++)
        fields[i] = piece->fields[i];
    return (unsigned char *)(fields + piece->n_fields);
}

void piece_load(struct piece *piece, const void *stored)
{
    const struct header *header = stored;
    piece->n_fields = header->n_fields;
    piece->start = (const uint64_t *)(header + 1);
    piece->count = piece->start + piece->rank;
    const uint64_t *after = piece->count + piece->rank;
    piece->step = header->strided ? after : NULL;
    piece->fields = (const struct field *)(header->strided ? after + piece->rank : after);
    piece->values = (const unsigned char *)(piece->fields + piece->n_fields);
}
