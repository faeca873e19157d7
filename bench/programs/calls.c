/* The HDF5 call sequences that most writers use, in their usual form. */
#include "support.h"

#include <stdio.h>
#include <string.h>

hid_t access_list = H5P_DEFAULT, transfer_list = H5P_DEFAULT;

hid_t create_numbered_file(hsize_t number)
{
    start_clock();
    hid_t file = H5Fcreate(output_path(number), H5F_ACC_TRUNC, H5P_DEFAULT, access_list);
    note_connector();
    return file;
}

hid_t create_file(void)
{
    return create_numbered_file(0);
}

void close_file(hid_t file)
{
    H5Fclose(file);
    stop_clock();
}

const char *numbered(hsize_t number)
{
    static char name[32];
    snprintf(name, sizeof name, "n%llu", (unsigned long long)number);
    return name;
}

hid_t create_dataset(hid_t parent, const char *name, const struct layout *layout)
{
    hsize_t limits[MAX_RANK];
    memcpy(limits, layout->dims, sizeof limits);
    if (layout->unlimited)
        limits[0] = H5S_UNLIMITED;
    hid_t space = H5Screate_simple(layout->rank, layout->dims, limits);
    hid_t dcpl = H5P_DEFAULT;
    if (layout->chunk[0]) {
        dcpl = H5Pcreate(H5P_DATASET_CREATE);
        hsize_t chunk[MAX_RANK];
        for (int axis = 0; axis < layout->rank; axis++) /* small scales shrink the dataset */
            chunk[axis] = layout->chunk[axis] < limits[axis] ? layout->chunk[axis] : limits[axis];
        H5Pset_chunk(dcpl, layout->rank, chunk);
    }
    if (layout->gzip) {
        H5Pset_shuffle(dcpl);
        H5Pset_deflate(dcpl, layout->gzip);
    }
    hid_t type = layout->type ? layout->type : H5T_NATIVE_DOUBLE;
    hid_t dataset = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
    if (dcpl != H5P_DEFAULT)
        H5Pclose(dcpl);
    H5Sclose(space);
    return dataset;
}

hid_t *create_datasets(hid_t parent, hsize_t count, const struct layout *layout)
{
    hid_t *datasets = allocate(count * sizeof *datasets);
    for (hsize_t i = 0; i < count; i++)
        datasets[i] = create_dataset(parent, numbered(i), layout);
    return datasets;
}

void close_datasets(const hid_t *datasets, hsize_t count)
{
    for (hsize_t i = 0; i < count; i++)
        H5Dclose(datasets[i]);
}

hid_t select_box(hid_t dataset, const hsize_t *start, const hsize_t *count)
{
    hid_t space = H5Dget_space(dataset);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    return space;
}

/* The memory takes the box's shape: HDF5 maps other shapes to chunks element by element. */
static hid_t memory_for_box(hid_t selection, const hsize_t *count)
{
    return H5Screate_simple(H5Sget_simple_extent_ndims(selection), count, NULL);
}

static void write_and_close(hid_t dataset, hid_t type, hid_t memory, hid_t selection,
                            const void *data)
{
    H5Dwrite(dataset, type, memory, selection, transfer_list, data);
    H5Sclose(memory);
    H5Sclose(selection);
}

void write_selection(hid_t dataset, hid_t type, hid_t selection, const void *data)
{
    hid_t memory = H5Screate_simple(1, AT((hsize_t)H5Sget_select_npoints(selection)), NULL);
    write_and_close(dataset, type, memory, selection, data);
}

void write_box(hid_t dataset, const hsize_t *start, const hsize_t *count, const double *data)
{
    hid_t selection = select_box(dataset, start, count);
    write_and_close(dataset, H5T_NATIVE_DOUBLE, memory_for_box(selection, count), selection, data);
}

void read_box(hid_t dataset, const hsize_t *start, const hsize_t *count, double *data)
{
    hid_t selection = select_box(dataset, start, count);
    hid_t memory = memory_for_box(selection, count);
    H5Dread(dataset, H5T_NATIVE_DOUBLE, memory, selection, transfer_list, data);
    H5Sclose(memory);
    H5Sclose(selection);
}

hsize_t append_rows(hid_t dataset, hid_t type, hsize_t rows, const void *data)
{
    hsize_t dims[MAX_RANK];
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(space, dims, NULL);
    H5Sclose(space);
    hsize_t start[MAX_RANK] = {dims[0]};
    dims[0] += rows;
    H5Dset_extent(dataset, dims);
    dims[0] = rows;
    hid_t selection = select_box(dataset, start, dims);
    write_and_close(dataset, type, H5Screate_simple(rank, dims, NULL), selection, data);
    return start[0];
}

hsize_t append_by_name(hid_t parent, const char *name, hid_t type, hsize_t rows, const void *data)
{
    hid_t dataset = H5Dopen2(parent, name, H5P_DEFAULT);
    hsize_t start = append_rows(dataset, type, rows, data);
    H5Dclose(dataset);
    return start;
}
