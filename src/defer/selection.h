/* HDF5 selections in a form that is quick to use. */
#pragma once

#include "host/inspect.h"
#include "log/box.h"

struct selection {
    hid_t space; /* needed only where it is not DENSE */
    enum {
        DENSE,    /* one box */
        STRIDED,  /* single elements at regular steps */
        SCATTERED /* anything else */
    } form;
    /* If it is SCATTERED only because its last dimension has short blocks, their length. It is then
     * that many STRIDED selections, each one further along. Otherwise 0. */
    uint64_t short_block;
    bool points;
    unsigned rank;
    uint64_t elements;
    uint64_t dims[MAX_RANK], start[MAX_RANK], end[MAX_RANK];
    uint64_t count[MAX_RANK], step[MAX_RANK]; /* as far as the form has them */
};

/* As against H5S_ALL and its kin. */
static inline bool space_is_identifier(hid_t space)
{
    return space != H5S_ALL && space != H5S_BLOCK && space != H5S_PLIST;
}

static inline bool selects_nothing(hid_t space)
{
    return space_is_identifier(space) && inspect_selected(space) == 0;
}

/* False if the selection is empty, or one that HDF5 would refuse. */
bool selection_decode(struct selection *selection, hid_t space);

/* The same, for a buffer: if everything is selected, its shape does not matter. */
bool selection_decode_memory(struct selection *selection, hid_t space);

void selection_all(struct selection *selection, unsigned rank, const uint64_t *dims);

/* Whether the selected elements lie next to each other, in order. */
static inline bool selection_is_run(const struct selection *selection)
{
    return selection->form == DENSE &&
           run_length(selection->rank, selection->dims, selection->count) == selection->elements;
}

static inline void selection_bounds(const struct selection *selection, struct box *bounds)
{
    for (unsigned d = 0; d < selection->rank; d++) {
        bounds->start[d] = selection->start[d];
        bounds->count[d] = selection->end[d] - selection->start[d];
    }
}

/* Whether a list of points seems to be in row-major order, going by its first few. */
bool selection_points_ascend(const struct selection *selection);

/* Packs the selected elements of `buffer`. */
bool selection_gather(const struct selection *selection, hid_t type, size_t element,
                      const void *buffer, void *packed);

/* Calls `visit` for boxes that hold the selected elements, in their order, until it fails. */
bool selection_each_box(const struct selection *selection,
                        bool (*visit)(const struct box *box, void *context), void *context);
