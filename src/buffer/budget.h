/* Keeping within the budget. */
#pragma once

#include "object/dataset.h"

/* These never drain. */

bool budget_has_room(const struct file *file, size_t bytes);

/* Grows a buffer to this capacity and at most `spare` more, if that fits. */
bool budget_grow(const struct file *file, struct buffer *buffer, size_t capacity, size_t spare);

/* Frees what is kept between drains, if nothing is pending. */
void budget_trim(void);

/* Frees what a higher layer keeps for its next call. */
extern void (*budget_last_resort)(void);

/* These may drain any file, and so free any dataset that the program has closed. */

bool budget_make_room(const struct file *file, size_t bytes);

/* Makes the dataset's log large enough for a piece, and the workspace large enough to drain it. */
bool budget_reserve_piece(struct dataset *dataset, const struct piece *piece);
