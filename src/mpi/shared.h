/* Files that MPI ranks share. docs/mpi.md states what they promise. */
#pragma once

#include "mpi/communicator.h"
#include "object/history.h"
#include "request/request.h"

/* After the open. `handle` is NULL if that failed. */
void shared_open(const struct handle *handle, struct communicator *communicator);

/* Collective, after the last shared_sync. */
void shared_close(struct file *file);

/* In a forked child, which is no rank and must not use its parent's MPI. */
void shared_disown(struct file *file);

bool shared_buffers(const struct file *file);

/* Whether the file has journaled data, or any file has. */
bool shared_has_journals(const struct file *file);
bool shared_any_journals(void);

/* As a dataset is opened. Later this rank may be alone, and HDF5 may want every rank for reading
 * the header again. */
void shared_learn(struct dataset *dataset);

/* Whether this rank could buffer its part of a collective write. */
bool shared_examine(struct request *write);

/* Does to the chunk index what any read or write does first. With collective metadata reads that
 * takes every rank once, and lets a lone rank use the index afterwards. */
void shared_open_index(struct dataset *dataset);

/* These are collective. */

/* Buffers the write if it is `ready` on every rank. Otherwise, it gets it ready to be forwarded. */
bool shared_write(struct file *file, struct request *write, bool ready, bool in_batch);

void shared_before_collective_read(struct file *file, struct handle *const *handles, size_t count);

/* Writes the journals, if they hold anything. */
void shared_drain(struct file *file, enum drain_reason reason);

/* Writes everything, and tells every rank of any rank's failure. */
void shared_sync(struct file *file, enum drain_reason reason);

/* These are collective only where native's own call must be. */

void shared_before_resize(struct dataset *dataset, const uint64_t *dims);

/* Around a call that may delete datasets, whose space the journals would keep from being reused. */
void shared_before_deleting(void);
void shared_after_deleting(void);

/* False comes with an error. */
bool shared_before_copy(const struct handle *source, const struct handle *target);

/* These are for one rank alone. False or -1 comes with an error. */

/* These write to the file whatever any rank has journaled there. */
bool shared_before_lone_access(struct request *request);
bool shared_before_lone_read(struct request *read);
bool shared_write_through(struct handle *handle);
bool shared_write_through_file(struct file *file);
bool shared_write_through_everything(void);

/* Whether the dataset has journaled data that one rank cannot write, since it is compressed. Only
 * mpi=relaxed allows that. */
static inline bool shared_hides_chunks(const struct dataset *dataset)
{
    return dataset && dataset->pinned && dataset->layout->filtered;
}

/* Fails a call that needs the chunks of such a dataset in the file. */
herr_t shared_refuse_hidden(void);

/* Corrects a read that has just been made, if it is of such a dataset. */
bool shared_overlay(struct request *read);

/* Answer queries about its storage as if the data had been written. */
herr_t shared_storage_query(struct handle *handle, H5VL_dataset_get_args_t *args);
herr_t shared_chunk_query(struct handle *handle, H5VL_optional_args_t *args);
