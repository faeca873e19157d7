/* Buffered data in a forked child, where the parent could not safely write it first. It stays the
 * parent's to write: if both did, they would take the same space in the file for different things.
 * The child reads it from memory. */
#pragma once

#include "defer/write.h"

/* Makes every pending dataset an inherited one, which no drain touches. */
void inherit_everything(void);

bool anything_inherited(void);

/* Takes the place of the read below. */
herr_t inherited_read(const struct write *read, void *buffer);

/* Fails a call that needs such data in the file. */
herr_t inherited_refuse(void);

/* As a file closes: gives up the datasets that would keep it open, or all of them for NULL. */
void inherited_forget(const struct origin *closing);
