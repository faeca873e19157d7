/* Opening and closing datasets. One that keeps being reopened stays open underneath. */
#pragma once

#include "object/dataset.h"

/* It was forked and has run no other program, so its normal end may well be _exit. */
extern bool process_is_worker;

/* The held handle that opening this name with this access list would give, now the program's. */
struct handle *hold_reopen(const struct handle *parent, const char *name, hid_t dapl);

/* Before an open with this list, which a held handle could make fail. */
void hold_before_open(const struct handle *parent, hid_t dapl);

/* After a create or an open. False means that a held handle imposed its own access list: both are
 * now closed below, and the open must be made again. */
bool hold_opened(struct handle *handle, hid_t dapl, bool created);

/* Holds the handle, or closes and frees it. A failure becomes the file's. */
void hold_or_close(struct handle *handle, hid_t dxpl);

/* Parts a handle from its dataset for good, without closing the object below. */
void hold_abandon(struct handle *handle);
