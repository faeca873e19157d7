/* What a transfer property list asks for, and the lists that we make. */
#pragma once

#include "host/host.h"

bool dxpl_is_collective(hid_t dxpl);

/* Whether it has something that only the real write can honour, in converting elements of this
 * size or in filtering. */
bool dxpl_steers_conversion(hid_t dxpl, size_t element);
bool dxpl_steers_filters(hid_t dxpl);

/* A copy of a collective list for independent I/O, with the fresh context that makes it count. */
struct independent_io {
    hid_t dxpl;
    void *context;
};
struct independent_io independent_begin(hid_t dxpl);
void independent_end(struct independent_io io);

/* The rest are for tested releases only. */

/* Only then does HDF5 heed the list's options for collective I/O on chunks. */
bool dxpl_refuses_selection_io(hid_t dxpl);

/* A new list for independent I/O, in which each run in the file is one call of MPI-IO. */
hid_t dxpl_run_by_run(void);

/* A new list for a collective write of compressed chunks, in which each chunk is one such call. */
hid_t dxpl_chunk_by_chunk(void);

/* Leaves in the list what a native collective write says about itself. */
void dxpl_report_collective(hid_t dxpl, bool chunked, bool contiguous, bool filtered);
