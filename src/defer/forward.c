#include "defer/forward.h"

#include "defer/drain.h"

bool forward_drain_for_alias(struct handle *handle, bool writing, enum drain_reason reason)
{
    if (!handle->origin->file || drain_running())
        return false;
    /* Native has no virtual I/O on shared files, where asking might need every rank. */
    struct dataset *dataset = dataset_of(handle);
    if (dataset && (dataset->known_plain || dataset->known_filtered || dataset->file->many_ranks))
        return false;
    /* With nothing pending it is cheaper to assume the worst than to find out. */
    const struct profile *profile = NULL;
    if (dataset)
        profile = anything_pending() ? profile_of(dataset) : dataset->profile;
    if (profile && !profile->is_virtual)
        return false;
    drain_everything(reason);
    if (writing)
        profiles_distrust();
    return true;
}

/* Buffered data that lies elsewhere in the dataset can go on waiting. */
static void drain_in_the_way(struct dataset *dataset, const struct selection *selection,
                             enum drain_reason reason)
{
    if (selection && dataset->profile->predictable &&
        !log_meets(&dataset->log, selection->start, selection->end))
        drain_extent(dataset);
    else
        drain_dataset(dataset, reason);
}

void forward_before_write(const struct write *write)
{
    forward_drain_for_alias(write->handle, true, DRAIN_ORDER);
    struct dataset *dataset = write->handle->dataset;
    if (!dataset)
        return;
    if (dataset_pending(dataset))
        drain_in_the_way(dataset, write->located ? &write->file : NULL, DRAIN_ORDER);
    dataset->written = dataset->cached_below = true;
    if (dataset->profile && write->located)
        profile_note_rows(dataset->profile, write->file.start[0], write->file.end[0]);
    else if (dataset->profile)
        profile_distrust(dataset);
}

bool forward_before_read(struct handle *handle, hid_t file_space)
{
    if (anything_pending())
        forward_drain_for_alias(handle, false, DRAIN_READ);
    struct dataset *dataset = handle->dataset;
    if (!dataset)
        return true;
    if (dataset_pending(dataset)) {
        struct selection selection;
        bool located = locate(dataset->profile, file_space, &selection);
        drain_in_the_way(dataset, located ? &selection : NULL, DRAIN_READ);
    }
    dataset->cached_below = true;
    return !dataset->damaged;
}
