/* Bringing the ranks' counters for a file to its first rank. */
#pragma once

#include "mpi/state.h"

/* Collective. */
void gather_reports(struct shared *shared);

/* Afterwards the first rank's own report has them, and the others leave the reporting to it. */
void hand_over_report(struct file *file, bool root);
