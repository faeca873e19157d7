/* Keeping within the budget. */
#pragma once

#include "defer/dataset.h"

/* Makes room for this much more memory, by draining if need be. */
bool room_for_bytes(const struct file *file, size_t bytes);

/* Whether it fits without draining. */
bool room_is_free(const struct file *file, size_t bytes);

/* Grows a buffer to this capacity and at most `spare` more, if that fits without draining. */
bool room_grow(const struct file *file, struct buffer *buffer, size_t capacity, size_t spare);

/* Makes the dataset's log large enough for a piece, and the workspace large enough to drain it. */
bool room_for_piece(struct dataset *dataset, const struct piece *piece);

/* Frees what is kept between drains, if nothing is pending. */
void room_release(void);
