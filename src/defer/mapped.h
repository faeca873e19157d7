/* Datasets whose address the program has asked for. It may look at the bytes there, as through a
 * memory map, which outlasts the handle and the open file. So they are never buffered again. */
#pragma once

#include "defer/dataset.h"

void mapped_note(struct dataset *dataset);

/* Sets `mapped` for a dataset that has just been opened or created. */
void mapped_recall(struct dataset *dataset);
