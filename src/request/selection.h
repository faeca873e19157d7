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

/* False if HDF5 would refuse it. An empty or a scalar one has rank 0. The shape of a buffer that is
 * wholly selected need not matter. */
bool selection_decode(struct selection *selection, hid_t space, bool shape_matters);

void selection_all(struct selection *selection, unsigned rank, const uint64_t *dims);

/* Whether the selected elements lie next to each other, in order. */
static inline bool selection_is_run(const struct selection *selection)
{
    return selection->form == DENSE &&
           run_length(selection->rank, selection->dims, selection->count) == selection->elements;
}

/* Whether a list of points seems to be in row-major order, going by its first few. */
bool selection_points_ascend(const struct selection *selection);

/* Packs the selected elements of `buffer`. */
bool selection_gather(const struct selection *selection, hid_t type, size_t element,
                      const void *buffer, void *packed);

/* A place in a selection. It starts zeroed but for `selection`. */
struct cursor {
    const struct selection *selection;
    uint64_t done;
    hid_t iterator;
};

enum {
    CURSOR_RUNS = 1024
};

/* Gives the next runs, in elements, of at most `*left` in all, and takes them off `*left`. Returns
 * how many, or 0 with an error. */
size_t cursor_next(struct cursor *cursor, uint64_t *left, uint64_t starts[CURSOR_RUNS],
                   size_t lengths[CURSOR_RUNS]);
void cursor_close(struct cursor *cursor);

/* These call `visit` for boxes that hold the elements, in their order, until it fails. */
typedef bool box_visitor(const struct box *box, void *context);
bool cursor_each_box(struct cursor *cursor, uint64_t elements, box_visitor *visit, void *context);
bool selection_each_box(const struct selection *selection, box_visitor *visit, void *context);
