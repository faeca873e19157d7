/* vol-coalesce: an HDF5 connector that buffers and merges dataset writes.
 *
 * Setting HDF5_VOL_CONNECTOR needs none of this. To use it, link with `pkg-config --libs
 * h5coalesce` as well as with HDF5. Each function returns a negative value on failure and leaves
 * the cause on HDF5's error stack. Each is as thread-safe as the HDF5 library is, and keeps no
 * argument. */
#ifndef H5COALESCE_H
#define H5COALESCE_H

#include <hdf5.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define H5COALESCE_NAME "coalesce"
#define H5COALESCE_VALUE 471

/* Selects the connector on a file access property list. `options` is as in HDF5_VOL_CONNECTOR, such
 * as "budget=1GiB;report=stderr", or NULL for the defaults. HDF5_PLUGIN_PATH is not needed. */
herr_t h5coalesce_set_fapl(hid_t fapl, const char *options);

/* Hands all buffered data of the object's file to HDF5, without flushing HDF5's own caches. It
 * fails if buffered data has been lost. On a file that MPI ranks share, all of them must call it.
 */
herr_t h5coalesce_drain(hid_t object);

/* Reads one of this process's counters for the object's file. The names are those of the report:
 * "writes_in", "writes_out", "bytes_in", "drains.flush", "forwards.large" and so on.
 * "peak_memory" covers all files. */
herr_t h5coalesce_get_counter(hid_t object, const char *name, uint64_t *value);

#ifdef __cplusplus
}
#endif

#endif
