/* What a transfer property list asks of a write. */
#pragma once

#include "defer/conversion.h"

bool transfer_has_transform(hid_t dxpl);
bool transfer_is_collective(hid_t dxpl);

/* A copy of the list for independent I/O. */
hid_t transfer_independent(hid_t dxpl);

/* Only then does HDF5 heed the list's options for collective I/O on chunks. */
bool transfer_refuses_selection_io(hid_t dxpl);

/* A new list for independent I/O, in which each run in the file is one call of MPI-IO. */
hid_t transfer_run_by_run(void);

/* A new list for a collective write of compressed chunks, in which each chunk is one such call. */
hid_t transfer_chunk_by_chunk(void);

/* Leaves in the list what a native collective write says about itself. */
void transfer_report_collective(hid_t dxpl, bool chunked, bool contiguous, bool filtered);

/* False if the list has something that only the real write can honour. */
bool transfer_allows_buffering(hid_t dxpl, const struct profile *profile,
                               const struct conversion *conversion);
