/* What one rank can say by itself about its part of a collective call. */
#include "defer/errand.h"
#include "defer/transfer.h"
#include "mpi/shared.h"
#include "mpi/state.h"

enum {
    /* Beyond these, moving the data costs more than the call. */
    LARGE_WRITE = 256 << 10,
    LARGE_RUN = 64 << 10
};

/* In a file that was made serially, chunks may be missing. Each rank would allocate its own. */
static bool has_all_chunks(struct dataset *dataset)
{
    struct profile *profile = dataset->profile;
    /* Asking opens the chunk index, which under collective metadata all ranks must do or none. */
    if (profile->allocation == ALLOCATION_UNKNOWN && !dataset->file->collective_metadata) {
        struct errand errand = errand_begin();
        profile->allocation =
            dataset_status(dataset) == H5D_SPACE_STATUS_ALLOCATED ? ALLOCATED : NOT_ALLOCATED;
        errand_end(errand);
    }
    return profile->allocation == ALLOCATED_EARLY || profile->allocation == ALLOCATED;
}

/* A compressed chunk has no address until every rank has written it, and native goes on serving
 * one that it has cached. */
static bool examine_compressed(struct write *write)
{
    const struct dataset *dataset = write->handle->dataset;
    const struct profile *profile = dataset->profile;
    if (!write->conversion->identical)
        return write_refuse(write, FORWARD_TYPE);
    if (profile->raw_edges || profile->filter_may_go)
        return write_refuse(write, FORWARD_LAYOUT);
    /* A drain takes a collective step for each chunk, and these are encoded only once anyway. */
    if (write->located && write->file.form == DENSE &&
        write_bytes(write) == chunk_bytes_touched(profile, &write->file) &&
        write->file.elements > volume(profile->rank, profile->chunk))
        return write_refuse(write, FORWARD_LARGE);
    if (dataset->read_alone)
        return write_refuse(write, FORWARD_OBSERVED);
    if (!dataset->written && !dataset->habits.reopened)
        return write_refuse(write, FORWARD_FIRST);
    return dataset->file->mpi == MPI_MODE_RELAXED || write_refuse(write, FORWARD_COMPRESSED);
}

static bool is_large(const struct write *write)
{
    const struct dataset *dataset = write->handle->dataset;
    uint64_t bytes = write_bytes(write);
    return bytes > min_u64(LARGE_WRITE, dataset->file->shared->journal_size / 4) ||
           (bytes >= LARGE_RUN && write->file.form == DENSE && !dataset->profile->filtered &&
            bytes / profile_runs(dataset->profile, write->file.count, NULL) >= LARGE_RUN);
}

bool shared_examine(struct write *write)
{
    struct dataset *dataset = dataset_of(write->handle);
    if (!dataset || !dataset_may_buffer(dataset) || !dataset->file->shared ||
        dataset->file->mounted)
        return write_refuse(write, dataset ? file_obstacle(dataset->file) : FORWARD_FILE);
    if (!write_examine(write) &&
        (write->reason != FORWARD_SELECTION || !selects_nothing(write->file_space) ||
         !shared_is_acceptable(write, true) || !write_examine_type(write)))
        return false;
    if (write->located && is_large(write))
        return write_refuse(write, FORWARD_LARGE);
    if (transfer_refuses_selection_io(write->dxpl))
        return write_refuse(write, FORWARD_TRANSFER);
    return dataset->profile->filtered
               ? examine_compressed(write)
               : has_all_chunks(dataset) || write_refuse(write, FORWARD_LAYOUT);
}

bool shared_is_acceptable(const struct write *write, bool writing)
{
    if (write->file_space == H5S_BLOCK || write->memory_space == H5S_PLIST)
        return false;
    struct quiet quiet = quiet_begin();
    hid_t own = space_is_identifier(write->file_space)
                    ? H5I_INVALID_HID
                    : dataset_get(write->handle, H5VL_DATASET_GET_SPACE);
    hid_t file = own < 0 ? write->file_space : own;
    hid_t memory = space_is_identifier(write->memory_space) ? write->memory_space : file;
    hid_t type = dataset_get(write->handle, H5VL_DATASET_GET_TYPE);
    hssize_t elements = h5.H5Sget_select_npoints(file);
    bool acceptable =
        h5.H5Sselect_valid(file) > 0 && h5.H5Sselect_valid(memory) > 0 &&
        (writing ? h5.H5Tcompiler_conv(write->memory_type, type)
                 : h5.H5Tcompiler_conv(type, write->memory_type)) >= 0 &&
        (write->file_space == H5S_PLIST ||
         (elements == h5.H5Sget_select_npoints(memory) && (write->buffer || !elements)));
    h5.H5Tclose(type);
    if (own >= 0)
        h5.H5Sclose(own);
    quiet_end(quiet);
    return acceptable;
}
