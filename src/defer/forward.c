#include "defer/forward.h"

#include "defer/drain.h"
#include "defer/transfer.h"

/* Only contiguous storage has an offset and only chunked storage an index, and both are quick to
 * ask for. A profile takes as long as opening the dataset. */
static bool has_storage(const struct handle *handle)
{
    haddr_t offset = HADDR_UNDEF, *offset_query = &offset;
    H5D_chunk_index_t index, *index_query = &index;
    return lower_of(handle)->takes_chunks &&
           ((dataset_ask(handle, H5VL_NATIVE_DATASET_GET_OFFSET, &offset_query) &&
             offset != HADDR_UNDEF) ||
            dataset_ask(handle, H5VL_NATIVE_DATASET_GET_CHUNK_INDEX_TYPE, &index_query));
}

static bool may_be_virtual(struct dataset *dataset)
{
    /* Native has no virtual I/O on shared files, where asking might need every rank. */
    if (!dataset->known_real)
        dataset->known_real = dataset->file->many_ranks ||
                              (!dataset->profile && has_storage(dataset_handle(dataset))) ||
                              (profile_of(dataset) && !dataset->profile->is_virtual);
    return !dataset->known_real;
}

bool forward_may_alias(struct handle *handle)
{
    return !dataset_of(handle) || may_be_virtual(handle->dataset);
}

void forward_drain_for_alias(struct handle *handle, bool writing, enum drain_reason reason)
{
    if (!handle->origin->file || errand_running() || !forward_may_alias(handle))
        return;
    drain_everything(reason);
    if (writing)
        profiles_distrust();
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

/* Native gives the fill value of storage that does not exist yet by another path, which neither
 * transforms nor converts it in the same way. */
static bool reads_fill_plainly(const struct write *read)
{
    const struct conversion *conversion = conversion_from(read->handle->dataset, read->memory_type);
    return conversion && conversion->identical && !transfer_has_transform(read->dxpl);
}

bool forward_before_read(const struct write *read)
{
    if (anything_pending())
        forward_drain_for_alias(read->handle, false, DRAIN_READ);
    struct dataset *dataset = read->handle->dataset;
    if (!dataset)
        return true;
    if (dataset_pending(dataset)) {
        struct selection selection;
        bool located =
            locate(dataset->profile, read->file_space, &selection) && reads_fill_plainly(read);
        drain_in_the_way(dataset, located ? &selection : NULL, DRAIN_READ);
    }
    dataset->cached_below = true;
    return !dataset->damaged;
}
