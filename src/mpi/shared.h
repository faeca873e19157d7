/* Files that MPI ranks share. docs/mpi.md states what they promise. */
#pragma once

#include "defer/write.h"
#include "mpi/library.h"

/* Who opens a file together. */
struct company {
    bool mpi_driver, many_ranks, mpi_io;
    mpi_handle comm;
    int rank, ranks;
};

/* Collective if the list has an MPI driver. Pass the result to shared_open. */
struct company shared_company(hid_t fapl);

/* After the open. `handle` is NULL if that failed. */
void shared_open(const struct handle *handle, struct company *company);

/* Collective, after the last shared_sync. */
void shared_close(struct file *file);

bool shared_buffers(const struct file *file);

/* As a dataset is opened. Later this rank may be alone, and HDF5 may want every rank for reading
 * the header again. */
static inline void shared_learn(struct dataset *dataset)
{
    if (dataset && dataset->file->shared)
        profile_of(dataset);
}

/* These are collective. */

/* Whether this rank could buffer its part of a collective write. */
bool shared_examine(struct write *write);

/* False if native will refuse the write before it communicates, so that we must not either. */
bool shared_is_acceptable(struct write *write);

/* Buffers the write if it is `ready` on every rank. Otherwise, it gets it ready to be forwarded. */
bool shared_write(struct file *file, struct write *write, bool ready, bool in_batch);

void shared_before_collective_read(struct file *file, struct handle *const *handles, size_t count);

/* Whether the journals stay valid under this new extent. */
bool shared_may_grow(const struct dataset *dataset, const uint64_t *dims);

/* Writes the journals, if they hold anything. */
void shared_drain(struct file *file, enum drain_reason reason);

/* Writes everything, and tells every rank of any rank's failure. */
void shared_sync(struct file *file, enum drain_reason reason);

/* These are for one rank alone. False or -1 comes with an error. */

/* Writes to the file whatever any rank has journaled that meets the selection. */
bool shared_settle(struct handle *handle, hid_t file_space);
bool shared_settle_file(struct file *file);

/* Whether the dataset has journaled data that one rank cannot write, since it is compressed. */
static inline bool shared_hides_chunks(const struct dataset *dataset)
{
    return dataset && dataset->journal_slot && dataset->profile->filtered;
}

/* Corrects a read of such a dataset, which has just been made. */
herr_t shared_overlay(const struct write *read, void *buffer);

/* Answer queries about its storage as if the data had been written. */
herr_t shared_storage_query(struct handle *handle, H5VL_dataset_get_args_t *args);
herr_t shared_chunk_query(struct handle *handle, H5VL_optional_args_t *args);
