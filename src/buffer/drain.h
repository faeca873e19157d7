/* Writing out what this process has buffered. Nothing here communicates.
 *
 * A failure becomes the file's, and the data is dropped. Draining all of a dataset closes its
 * held handle, so the dataset survives that only if the program has one open.
 *
 * A filter or a driver may call HDF5 at any point. `caller` is the file that the present call is
 * on, or NULL. Any other file is left alone while it is busy, as native would leave it. */
#pragma once

#include "host/versions.h"
#include "object/dataset.h"

/* The files with pending datasets, longest waiting first. */
extern struct link waiting_files;

static inline bool anything_pending(void)
{
    return !list_empty(&waiting_files);
}

/* Makes a clean dataset pending. */
void drain_enlist(struct dataset *dataset);

/* Around any I/O of our own on a file. The program's closes wait until after its end. */
struct drain {
    struct file *file;
    struct internal_call internal;
};
struct drain drain_begin(struct file *file);
void drain_end(struct drain drain);

/* Whether the program's close of a dataset or file must wait until the file is no longer busy. */
bool drain_postpones_close(struct handle *handle, void (*close)(struct handle *, hid_t dxpl));

/* Makes those closes that it can. Native needs the context of one of the program's calls for it. */
void drain_close_postponed(void);
extern size_t closes_postponed;
static inline void drain_postponed(void)
{
    if (closes_postponed)
        drain_close_postponed();
}

/* These pass over data that is locked. */
void drain_dataset(struct dataset *dataset, enum drain_reason reason);
void drain_file(struct file *file, enum drain_reason reason);
void drain_everything(const struct file *caller, enum drain_reason reason);

/* Only the datasets that the program has closed. */
void drain_held(const struct file *caller, enum drain_reason reason);

/* Only the extent, of a dataset or of all in a file. */
void drain_extent(struct dataset *dataset);
void drain_extents(struct file *file);

/* Only the rows of tiles that the log has reached the end of. The dataset stays pending. */
void drain_finished_rows(struct dataset *dataset, enum drain_reason reason);

/* Whether a drain that no call needs may start now. */
static inline bool drain_is_harmless(const struct file *file, const struct file *caller)
{
    return !file_is_busy(file) &&
           (!file->iterations || file == caller || !(file->restrictions & ODD_DRIVER));
}

/* Only the files that have waited for their max_age. */
void drain_overdue(const struct file *caller);

/* Ends the dataset's wait without writing: its log went down another way, or is not ours. */
void drain_discard(struct dataset *dataset);

/* Says that a higher layer has no more data for it. Use both inside a drain. */
void drain_unpin(struct dataset *dataset);

/* As HDF5 closes. If a filter or a driver has ended the program, its callers will never go on. */
void drain_abandon_calls(void);
