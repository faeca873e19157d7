/* Buffered data in a forked child, where the parent could not safely write it first. It stays the
 * parent's to write: if both did, they would take the same space in the file for different things.
 * The child reads it from memory. */
#pragma once

#include "object/file.h"

/* Makes every buffered dataset an inherited one, which no drain touches. */
void inherit_file(struct file *file);
extern size_t datasets_inherited;

/* As a file closes: gives up the datasets that would keep it open, or all of them for NULL. */
void inherited_forget(const struct open_file *closing);
