/* Appends through HDF5's high-level library. */
#include "support.h"

#include <hdf5_hl.h>

static void check(herr_t status)
{
    if (status < 0)
        die("a high-level call failed");
}

static void do_append(void)
{
    hsize_t rows = scaled(30000);
    const double *data = noise(rows * RECORD);
    struct layout layout = {
        .rank = 2, .dims = {0, RECORD}, .chunk = {256, RECORD}, .unlimited = true};
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "a", &layout);
    for (hsize_t row = 0; row < rows; row++)
        check(H5DOappend(dataset, H5P_DEFAULT, 0, 1, H5T_NATIVE_DOUBLE, data + row * RECORD));
    H5Dclose(dataset);
    close_file(file);
}

static void packet_table(void)
{
    hsize_t packets = scaled(100000);
    const double *data = noise(packets * RECORD);
    hid_t type = H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, AT(RECORD));
    hid_t file = create_file();
    hid_t table = H5PTcreate(file, "packets", type, 512, H5P_DEFAULT);
    for (hsize_t i = 0; i < packets; i++)
        check(H5PTappend(table, 1, data + i * RECORD));
    check(H5PTclose(table));
    close_file(file);
}

static void table_append(void)
{
    enum {
        FIELDS = 4
    };
    const char *names[FIELDS] = {"time", "x", "y", "z"};
    const size_t offsets[FIELDS] = {0, 8, 16, 24}, sizes[FIELDS] = {8, 8, 8, 8}, size = 32;
    const hid_t number = H5T_NATIVE_DOUBLE, types[FIELDS] = {number, number, number, number};
    hsize_t records = scaled(5000);
    const double *data = noise(records * FIELDS);
    hid_t file = create_file();
    check(H5TBmake_table("track", file, "track", FIELDS, 0, size, names, offsets, types, 512, NULL,
                         0, NULL));
    for (hsize_t i = 0; i < records; i++)
        check(H5TBappend_records(file, "track", 1, size, offsets, sizes, data + i * FIELDS));
    close_file(file);
}

static const struct workload high_level[] = {
    WORKLOAD(do_append), WORKLOAD(packet_table), WORKLOAD(table_append), {0}};

const struct workload *const workload_tables[] = {high_level, NULL};
