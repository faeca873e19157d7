/* Native's optional operations, whose numbers and arguments may change with any release. Use these
 * on tested releases only. */
#pragma once

#include "host/lower.h"

/* Only a parallel HDF5 names these. */
enum {
    NATIVE_GET_MPI_ATOMICITY = 26,
    NATIVE_SET_MPI_ATOMICITY = 27
};

/* The chunk has been through every filter. */
herr_t native_write_chunk(const struct lower *lower, void *dataset, hid_t dxpl,
                          const hsize_t *corner, size_t size, const void *data);

/* These leave no error behind. */

/* Also drops the chunk from native's cache. Returns its filter mask, or -1. */
int64_t native_read_chunk(const struct lower *lower, void *dataset, const hsize_t *corner,
                          void *data, size_t capacity);

/* Zero for a chunk that is not stored. */
uint64_t native_chunk_size(const struct lower *lower, void *dataset, const hsize_t *corner);
bool native_count_chunks(const struct lower *lower, void *dataset, hsize_t *count);

/* Whether it has an offset or a chunk index. Both are quick to ask for. */
bool native_has_storage(const struct lower *lower, void *dataset);

/* What H5Fget_vfd_handle points to, or NULL. */
void *native_driver_handle(const struct lower *lower, void *file);

/* Arguments of the program's own operations. */
bool native_atomicity_of(const H5VL_optional_args_t *set_atomicity);
haddr_t native_offset_of(const H5VL_optional_args_t *get_offset);
const hsize_t *native_corner_of(const H5VL_optional_args_t *read_chunk_or_get_size);
hsize_t *native_count_of(const H5VL_optional_args_t *get_num_chunks);
