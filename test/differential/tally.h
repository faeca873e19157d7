/* Sums of the connector's counters, which show that the sequences reach its buffering paths. */
#pragma once

#include "report/counters.h"

#include <hdf5.h>
#include <stdbool.h>

/* Where the current run adds what its files counted while they were open. */
extern struct counters *tally;

/* Also ends the process unless the file really is open through the connector. */
void tally_open(int file, hid_t id);
void tally_close(int file, hid_t id);

uint64_t tally_buffered(const struct counters *sums);
void tally_print(const struct counters *sums);
