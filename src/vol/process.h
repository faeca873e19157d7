/* What happens to buffered data when the process forks or ends, or HDF5 closes. */
#pragma once

#include "host/host.h"

herr_t process_initialize(hid_t vipl);
herr_t process_terminate(void);

/* Before a file is opened. HDF5 also loads connectors just to look at them, which sets up nothing.
 */
void process_watch(void);

/* At the start of each of the program's calls. */
void process_note_call(void);
