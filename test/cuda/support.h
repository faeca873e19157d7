/* Files under the connector, and their native twins. */
#pragma once

#include "connector.h"
#include "error_stack.h"
#include "gpu.h"

/* Creates a file, closes the properties and checks which connector took it. */
hid_t create_file(const char *path, hid_t fapl, bool coalesced);

/* A file with no name left on disk. */
hid_t scratch_file(const char *options);

/* Contiguous if `chunk` is NULL. */
hid_t create_dataset(hid_t file, hid_t type, int rank, const hsize_t *dims, const hsize_t *chunk,
                     int deflate_level);

/* A 1-D space with `count` elements selected. */
hid_t select_1d(hsize_t extent, hsize_t start, hsize_t stride, hsize_t count);

bool device_equals(const void *device, const void *host, size_t size);
