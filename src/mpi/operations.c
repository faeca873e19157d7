/* Calls other than writes that need the journals drained. Programs make many a call on one
 * rank alone, so these communicate only where native's own call needs every rank too. */
#include "mpi/shared.h"
#include "mpi/state.h"

enum {
    SLOTS_PER_RUN = 4 /* counting their links twice costs about as much */
};

void shared_before_collective_read(struct file *file, struct handle *const *handles, size_t count)
{
    bool journaled = false;
    for (size_t i = 0; i < count; i++)
        journaled |= !dataset_of(handles[i]) || handles[i]->dataset->journal_slot;
    if (any_rank(file->shared, journaled))
        shared_drain(file, DRAIN_READ);
}

/* Hulls hold positions in row-major order, which only the first dimension leaves alone. */
static bool outlasts(const struct profile *profile, const uint64_t *dims)
{
    return !profile->growth_keeps_order && dims[0] >= profile->dims[0] &&
           same_coordinates(profile->rank - 1, dims + 1, profile->dims + 1) &&
           profile_extent_fits(profile, dims);
}

static bool changes_extent(const struct profile *profile, const uint64_t *dims)
{
    for (unsigned d = 0; d < profile->rank; d++)
        if (dims[d] > profile->max_dims[d])
            return false;
    return profile->chunked && !same_coordinates(profile->rank, dims, profile->dims);
}

void shared_before_resize(struct dataset *dataset, const uint64_t *dims)
{
    const struct profile *profile = profile_of(dataset);
    if (!profile || !changes_extent(profile, dims))
        return;
    dataset->read_alone |= profile_shrinks(profile, dims);
    if (dataset->journal_slot && !outlasts(profile, dims))
        shared_drain(dataset->file, DRAIN_SHRINK);
}

static unsigned count_unlinked(const struct shared *shared)
{
    unsigned unlinked = 0;
    struct quiet quiet = quiet_begin();
    for (unsigned slot = 1; slot <= shared->slots; slot++) {
        const struct handle *handle = dataset_handle(shared->slot[slot].dataset);
        H5O_info2_t info = {.rc = 1};
        H5VL_object_get_args_t args = {H5VL_OBJECT_GET_INFO,
                                       .args.get_info = {H5O_INFO_BASIC, &info}};
        struct metadata_mode mode =
            metadata_read_alone(lower_of(handle), handle->below, H5I_DATASET);
        handle_get(handle, &args);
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

/* Only the target's ranks must all be here. What is not compressed, each can settle. */
bool shared_before_copy(const struct handle *source, const struct handle *target)
{
    struct file *from = shared_any_journals() ? handle_file(source) : NULL;
    if (!from || !from->shared || !hides_chunks(from->shared))
        return true;
    if (!has_same_ranks(handle_file(target), from->shared))
        return shared_refuse_hidden() >= 0;
    shared_drain(from, DRAIN_QUERY);
    return true;
}
