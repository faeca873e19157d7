#include "host/native.h"

herr_t native_write_chunk(const struct lower *lower, void *dataset, hid_t dxpl,
                          const hsize_t *corner, size_t size, const void *data)
{
    struct {
        const hsize_t *corner;
        uint32_t filter_mask, size;
        const void *data;
    } v1 = {corner, 0, (uint32_t)size, data};
    struct {
        const hsize_t *corner;
        uint32_t filter_mask;
        size_t size;
        const void *data;
    } v2 = {corner, 0, size, data};
    H5VL_optional_args_t args = {H5VL_NATIVE_DATASET_CHUNK_WRITE,
                                 h5.version < HOST_VERSION(2, 0, 0) ? (void *)&v1 : (void *)&v2};
    return LOWER(lower, dataset_cls.optional, dataset, &args, dxpl, NULL);
}

static bool ask(const struct lower *lower, void *dataset, int operation, void *arguments)
{
    H5VL_optional_args_t args = {operation, arguments};
    if (LOWER(lower, dataset_cls.optional, dataset, &args, *h5.default_dxpl, NULL) >= 0)
        return true;
    h5.H5Eclear2(H5E_DEFAULT);
    return false;
}

int64_t native_read_chunk(const struct lower *lower, void *dataset, const hsize_t *corner,
                          void *data, size_t capacity)
{
    struct {
        const hsize_t *corner;
        uint32_t filter_mask;
        void *data;
        size_t *capacity; /* since HDF5 2 */
    } chunk = {corner, 0, data, &capacity};
    return ask(lower, dataset, H5VL_NATIVE_DATASET_CHUNK_READ, &chunk) ? (int64_t)chunk.filter_mask
                                                                       : -1;
}

uint64_t native_chunk_size(const struct lower *lower, void *dataset, const hsize_t *corner)
{
    hsize_t size = 0;
    H5VL_native_dataset_get_chunk_storage_size_t query = {corner, &size};
    return ask(lower, dataset, H5VL_NATIVE_DATASET_GET_CHUNK_STORAGE_SIZE, &query) ? size : 0;
}

bool native_count_chunks(const struct lower *lower, void *dataset, hsize_t *count)
{
    H5VL_native_dataset_get_num_chunks_t query = {H5S_ALL, count};
    return ask(lower, dataset, H5VL_NATIVE_DATASET_GET_NUM_CHUNKS, &query);
}

bool native_has_storage(const struct lower *lower, void *dataset)
{
    haddr_t offset = HADDR_UNDEF, *offset_query = &offset;
    H5D_chunk_index_t index, *index_query = &index;
    return (ask(lower, dataset, H5VL_NATIVE_DATASET_GET_OFFSET, &offset_query) &&
            offset != HADDR_UNDEF) ||
           ask(lower, dataset, H5VL_NATIVE_DATASET_GET_CHUNK_INDEX_TYPE, &index_query);
}

void *native_driver_handle(const struct lower *lower, void *file)
{
    void **handle = NULL;
    H5VL_native_file_optional_args_t query = {.get_vfd_handle = {H5P_DEFAULT, (void **)&handle}};
    H5VL_optional_args_t args = {H5VL_NATIVE_FILE_GET_VFD_HANDLE, &query};
    QUIETLY(LOWER(lower, file_cls.optional, file, &args, *h5.default_dxpl, NULL));
    return handle ? *handle : NULL;
}

bool native_atomicity_of(const H5VL_optional_args_t *set_atomicity)
{
    return *(const bool *)set_atomicity->args;
}

haddr_t native_offset_of(const H5VL_optional_args_t *get_offset)
{
    return **(haddr_t **)get_offset->args;
}

const hsize_t *native_corner_of(const H5VL_optional_args_t *read_chunk_or_get_size)
{
    return *(const hsize_t **)read_chunk_or_get_size->args;
}

hsize_t *native_count_of(const H5VL_optional_args_t *get_num_chunks)
{
    return ((H5VL_native_dataset_get_num_chunks_t *)get_num_chunks->args)->nchunks;
}
