/* Writing out what this process has buffered. Nothing here communicates.
 *
 * A failure becomes the file's, and the data is dropped. A drain closes the dataset's held handle,
 * so the dataset survives it only if the program has one open. */
#pragma once

#include "defer/dataset.h"
#include "defer/errand.h"

/* The files with pending datasets, longest waiting first. */
extern struct link waiting_files;

static inline bool anything_pending(void)
{
    return !list_empty(&waiting_files);
}

/* Makes a dataset pending. */
void drain_enlist(struct dataset *dataset);

void drain_dataset(struct dataset *dataset, enum drain_reason reason);
void drain_file(struct file *file, enum drain_reason reason);
void drain_everything(enum drain_reason reason);

/* Only the datasets that the program has closed. */
void drain_held(enum drain_reason reason);

/* Only the files that have waited for their max_age. */
void drain_overdue(void);

/* Only the extent. */
void drain_extent(struct dataset *dataset);

/* Only the extents of a file. */
void drain_extents(struct file *file);

/* The end of the last row of tiles that the log has reached the end of. */
uint64_t finished_rows(const struct dataset *dataset);

/* Only what lies before that. The dataset stays pending. */
void drain_finished_rows(struct dataset *dataset, enum drain_reason reason);

/* Ends the dataset's wait without writing: its log went down another way, or is not ours. */
void drain_discard(struct dataset *dataset);

/* Where drains keep merging next to nothing, forward for a while, and twice as long each time. */
void habits_judge(struct habits *habits, bool paid);
