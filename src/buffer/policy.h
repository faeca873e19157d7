/* Whether buffering would pay, where it is allowed. These look at their arguments and nothing else,
 * and every threshold for one process lies behind them. */
#pragma once

#include "request/selection.h"
#include "store/store.h"

/* Learning about a dataset and draining it cost as much as several buffered writes save. `debt` is
 * how far the program's datasets are from repaying that; each buffered write takes 1 off. `file` is
 * the selection, or NULL for all of an extent that is not known yet. */
bool policy_learns_at_first_write(const struct dataset *dataset, const struct selection *file);
bool policy_learns_later(const struct dataset *dataset, int *debt);

bool policy_native_does_well(const struct layout *layout, const struct selection *file);

/* Native groups such points by chunk, and takes them through its sieve buffer if they ascend. */
bool policy_points_are_close(const struct layout *layout, const struct selection *file);

/* Whether to take a write a batch at a time, so that it is never copied whole. */
bool policy_takes_in_batches(const struct dataset *dataset, const struct selection *file);
uint64_t policy_batch_bytes(const struct dataset *dataset);

/* The end of the last row of tiles that the log has reached the end of. */
uint64_t policy_finished_rows(const struct dataset *dataset);

/* Whether those rows should go down now. */
bool policy_batch_is_ready(const struct dataset *dataset);

/* `cache_bytes` is that of native's chunk cache, or 0 if the data is not wanted there. */
struct store_plan policy_plan(const struct layout *layout, const struct log *log,
                              size_t cache_bytes, enum drain_reason reason);
bool policy_wants_cache(const struct dataset *dataset, enum drain_reason reason);

bool policy_drain_merged(uint64_t writes, uint64_t logged_bytes, uint64_t written_bytes);

/* Where drains keep merging next to nothing, forward for a while, and twice as long each time. */
void policy_judge(struct usage *usage, bool paid);

bool policy_worth_holding(const struct dataset *dataset);
