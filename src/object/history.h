/* Keeping up with a dataset's extent, with what has been written, and with what native caches. */
#pragma once

#include "object/dataset.h"

const struct layout *history_catch_up(struct dataset *dataset);

/* Learns it and the extent if need be. NULL without memory, or if the connector below fails. */
static inline const struct layout *dataset_layout(struct dataset *dataset)
{
    return dataset->layout && dataset->history.epoch == history_epoch ? dataset->layout
                                                                      : history_catch_up(dataset);
}

/* The same, where other ranks may be absent: NULL if learning would need them. */
static inline const struct layout *dataset_layout_alone(struct dataset *dataset)
{
    return dataset->file->collective_metadata ? dataset->layout : dataset_layout(dataset);
}

/* The dataset's space as the program sees it, for the caller to close. */
hid_t history_space(const struct handle *handle);

/* The size of native's cache for the dataset. */
size_t history_cache_bytes(struct dataset *dataset);

/* After a new extent has gone below. With other writers the log must be empty. */
void history_resized(struct dataset *dataset, const uint64_t *dims);

/* Whether nothing was ever written to the box. */
static inline bool history_is_blank(const struct history *history, const struct box *box)
{
    return box->start[0] >= history->written_to ||
           box->start[0] + box->count[0] <= history->written_from;
}

void history_note_rows(struct history *history, uint64_t from, uint64_t to);

/* After the dataset may have been changed in a way that we did not follow. */
void history_distrust(struct dataset *dataset);

/* Has the extent asked for again before the next write. */
static inline void history_doubt_extent(struct dataset *dataset)
{
    dataset->history.epoch = history_epoch - 1;
}

/* Both, for every dataset. */
static inline void histories_distrust(void)
{
    history_epoch++;
}
