/* Files under the connector, and their native twins. */
#pragma once

#include "gpu.h"

#include <hdf5.h>
#include <stdint.h>

/* Access properties that select the connector, or native HDF5 if `options` is NULL. */
hid_t access_properties(const char *options);

/* Creates a file, closes the properties and checks which connector took it. */
hid_t create_file(const char *path, hid_t fapl, const char *connector);

/* A file with no name left on disk. */
hid_t scratch_file(const char *options);

/* Contiguous if `chunk` is NULL. */
hid_t create_dataset(hid_t file, hid_t type, int rank, const hsize_t *dims, const hsize_t *chunk,
                     int deflate_level);

/* A 1-D space with `count` elements selected. */
hid_t select_1d(hsize_t extent, hsize_t start, hsize_t stride, hsize_t count);

uint64_t counter(hid_t object, const char *name);

/* Whether any entry of HDF5's error stack contains the text. */
bool error_mentions(const char *text);

bool device_equals(const void *device, const void *host, size_t size);
