/* What one rank can say by itself about its part of a collective call. */
#include "host/dxpl.h"
#include "host/versions.h"
#include "mpi/shared.h"
#include "mpi/state.h"

/* In a file that was made serially, chunks may be missing. Each rank would allocate its own. */
static bool has_all_chunks(struct dataset *dataset)
{
    struct shared_dataset *state = state_of(dataset);
    /* Asking opens the chunk index, which under collective metadata all ranks must do or none. */
    if (state->allocation == ALLOCATION_UNKNOWN && !dataset->file->collective_metadata)
        INTERNALLY(state->allocation =
                       handle_space_status(dataset_handle(dataset)) == H5D_SPACE_STATUS_ALLOCATED
                           ? ALLOCATED
                           : NOT_ALLOCATED);
    return state->allocation == ALLOCATED_EARLY || state->allocation == ALLOCATED;
}

/* A compressed chunk has no address until every rank has written it, and native goes on serving
 * one that it has cached. */
static bool examine_compressed(struct request *write)
{
    const struct dataset *dataset = write->handle->dataset;
    const struct layout *layout = dataset->layout;
    if (!write->conversion->identical)
        return request_refuse(write, FORWARD_TYPE);
    if (layout->raw_edges || layout->filter_may_go)
        return request_refuse(write, FORWARD_LAYOUT);
    /* A drain takes a collective step for each chunk, and these are encoded only once anyway. */
    if (write->located && write->file.form == DENSE &&
        request_bytes(write) == layout_bytes_touched(layout, write->file.start, write->file.end) &&
        write->file.elements > volume(layout->rank, layout->chunk))
        return request_refuse(write, FORWARD_LARGE);
    if (state_of(dataset)->read_alone)
        return request_refuse(write, FORWARD_OBSERVED);
    if (!dataset->history.written && !dataset->usage.reopened)
        return request_refuse(write, FORWARD_FIRST);
    return dataset->file->mpi == MPI_MODE_RELAXED || request_refuse(write, FORWARD_COMPRESSED);
}

bool shared_examine(struct request *write)
{
    struct dataset *dataset = dataset_of(write->handle);
    if (!dataset || !dataset_may_buffer(dataset) || !dataset->file->shared ||
        dataset->file->mounted)
        return request_refuse(write, dataset ? file_obstacle(dataset->file) : FORWARD_FILE);
    if (!state_of(dataset))
        return request_refuse(write, FORWARD_MEMORY);
    if (!request_examine(write) &&
        (write->reason != FORWARD_SELECTION || !selects_nothing(write->file_space) ||
         !request_is_valid_write(write) || !request_examine_type(write)))
        return false;
    if (write->located && write_is_large(write, dataset->file->shared->journal_size))
        return request_refuse(write, FORWARD_LARGE);
    if (dxpl_refuses_selection_io(write->dxpl))
        return request_refuse(write, FORWARD_TRANSFER);
    return dataset->layout->filtered
               ? examine_compressed(write)
               : has_all_chunks(dataset) || request_refuse(write, FORWARD_LAYOUT);
}
