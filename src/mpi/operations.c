/* Calls other than writes that need the journals drained. Programs make many a call on one
 * rank alone, so these communicate only where native's own call needs every rank too. */
#include "host/versions.h"
#include "mpi/shared.h"
#include "mpi/state.h"

void shared_open_index(struct dataset *dataset)
{
    struct handle *handle = dataset_handle(dataset);
    struct layout *layout = dataset->layout;
    struct internal_call internal = internal_begin();
    hid_t nothing = h5.H5Screate_simple((int)layout->rank, dataset->dims, NULL);
    h5.H5Sselect_none(nothing);
    BELOW(handle, dataset_cls.read, 1, &handle->below, &layout->type, &nothing, &nothing,
          *h5.default_dxpl, &(void *){NULL}, NULL);
    h5.H5Sclose(nothing);
    internal_end(internal);
}

void shared_before_collective_read(struct file *file, struct handle *const *handles, size_t count)
{
    bool journaled = false;
    for (size_t i = 0; i < count; i++)
        journaled |= !dataset_of(handles[i]) || slot_of(handles[i]->dataset);
    if (any_rank(file->shared, journaled))
        shared_drain(file, DRAIN_READ);
}

/* Footprints hold positions in row-major order, which only the first dimension leaves alone. */
static bool outlasts(const struct dataset *dataset, const uint64_t *dims)
{
    const struct layout *layout = dataset->layout;
    return !layout->growth_keeps_order && dims[0] >= dataset->dims[0] &&
           same_coordinates(layout->rank - 1, dims + 1, dataset->dims + 1) &&
           layout_extent_fits(layout, dims);
}

void shared_before_resize(struct dataset *dataset, const uint64_t *dims)
{
    struct shared_dataset *state = state_of(dataset);
    const struct layout *layout = dataset_layout(dataset);
    if (!state || !layout->chunked || !none_larger(layout->rank, dims, layout->max_dims) ||
        same_coordinates(layout->rank, dims, dataset->dims))
        return;
    if (state->allocation == ALLOCATED)
        state->allocation = NOT_ALLOCATED;
    state->read_alone |= dataset_shrinks(dataset, dims);
    if (slot_of(dataset) && !outlasts(dataset, dims))
        shared_drain(dataset->file, DRAIN_SHRINK);
}

static unsigned count_unlinked(const struct shared *shared)
{
    unsigned unlinked = 0;
    struct quiet quiet = quiet_begin();
    for (unsigned slot = 1; slot <= shared->slots; slot++) {
        const struct handle *handle = dataset_handle(shared->slot[slot].dataset);
        H5O_info2_t info = {.rc = 1};
        struct metadata_mode mode =
            metadata_read_alone(lower_of(handle), handle->below, H5I_DATASET);
        handle_info(handle, &info);
        metadata_restore(mode);
        unlinked += !info.rc;
    }
    quiet_end(quiet);
    return unlinked;
}

void shared_before_deleting(void)
{
    LIST_EACH (link, &journaling) {
        struct shared *shared = OWNER(link, struct shared, in_journaling);
        shared->unlinked = count_unlinked(shared);
        shared->spent += shared->slots / SLOTS_PER_RUN;
    }
}

/* A name can lead to any file. If that has changed, all its ranks have made the call. */
void shared_after_deleting(void)
{
    LIST_EACH (link, &journaling) {
        struct shared *shared = OWNER(link, struct shared, in_journaling);
        if (count_unlinked(shared) > shared->unlinked)
            shared_drain(shared->file, DRAIN_QUERY);
    }
}

static bool hides_chunks(const struct shared *shared)
{
    for (unsigned slot = 1; slot <= shared->slots; slot++)
        if (shared_hides_chunks(shared->slot[slot].dataset))
            return true;
    return false;
}

static bool has_same_ranks(const struct file *file, const struct shared *shared)
{
    int likeness;
    return file && file->shared &&
           mpi.Comm_compare(file->shared->comm, shared->comm, &likeness) == 0 &&
           likeness != mpi.unequal;
}

/* Only the target's ranks must all be here. What is not compressed, each can write through. */
bool shared_before_copy(const struct handle *source, const struct handle *target)
{
    struct file *from = shared_any_journals() ? handle_real_file(source) : NULL;
    if (!from || !from->shared || !hides_chunks(from->shared))
        return true;
    if (!has_same_ranks(handle_real_file(target), from->shared))
        return shared_refuse_hidden() >= 0;
    shared_drain(from, DRAIN_QUERY);
    return true;
}
