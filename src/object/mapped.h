/* Datasets whose address the program has asked for. It may look at the bytes there, as through a
 * memory map, which outlasts the handle and the open file. So they are never buffered again. */
#pragma once

#include "object/file.h"

void mapped_note(const struct file *file, const H5O_token_t *token);

/* Whether a dataset that has just been opened or created is one. */
bool mapped_recall(const struct file *file, const H5O_token_t *token, bool created);
