/* An empty folder for a test to run in. A process has one at a time. */
#pragma once

/* Makes it the current folder, and returns its absolute path. A NULL parent stands for TMPDIR. */
const char *scratch_enter_under(const char *parent);
void scratch_enter(void); /* under TMPDIR */
/* Removes it with all that it holds. */
void scratch_leave(void);
