/* A file driver that reaches IN_DRIVER of hook.h. It writes ordinary files, and like h5py's driver
 * for file objects it has no sieve buffer. */
#pragma once

#include <hdf5.h>
#include <stdbool.h>

void use_hooked_driver(hid_t fapl);

/* If set, it runs before every write of a dataset's values. */
extern void (*on_raw_write)(const char *file_name);

/* Calls that reached a file while a write to it was running. Few real drivers survive one. */
extern int nested_driver_calls;

/* Set it before a hook calls exit, which closes the file under the write that it came from. */
extern bool write_never_returns;
