/* What a program does around its writes: many objects, flushes, reads and metadata. */
#include "support.h"

#include <math.h>

static void write_multi(void)
{
    enum {
        COUNT = 16
    };
    hsize_t length = scaled(10000) * RECORD;
    const double *data = noise(length + COUNT);
    hid_t file = create_file();
    struct layout layout = {.rank = 1, .dims = {length}, .chunk = {1024}};
    hid_t *datasets = create_datasets(file, COUNT, &layout);
    hid_t memory = H5Screate_simple(1, AT(RECORD), NULL);
    for (hsize_t start = 0; start < length; start += RECORD) {
        hid_t selection = select_box(datasets[0], &start, AT(RECORD));
        hid_t types[COUNT], memories[COUNT], selections[COUNT];
        const void *buffers[COUNT];
        for (hsize_t i = 0; i < COUNT; i++) {
            types[i] = H5T_NATIVE_DOUBLE;
            memories[i] = memory;
            selections[i] = selection;
            buffers[i] = data + start + i;
        }
        H5Dwrite_multi(COUNT, datasets, types, memories, selections, H5P_DEFAULT, buffers);
        H5Sclose(selection);
    }
    H5Sclose(memory);
    close_datasets(datasets, COUNT);
    close_file(file);
}

/* Appends a record to each dataset in turn. A period of zero never flushes. */
static void append_in_turn(hid_t file, hsize_t count, hsize_t rounds, hsize_t flush_period,
                           const double *data)
{
    struct layout layout = {.rank = 1, .chunk = {256}, .unlimited = true};
    hid_t *datasets = create_datasets(file, count, &layout);
    for (hsize_t i = 0; i < count * rounds; i++) {
        append_rows(datasets[i % count], H5T_NATIVE_DOUBLE, RECORD, data + i);
        if (flush_period && (i + 1) % flush_period == 0)
            H5Fflush(file, H5F_SCOPE_LOCAL);
    }
    close_datasets(datasets, count);
    close_file(file);
}

static void many_datasets(void)
{
    const double *data = noise(scaled(4000) * 10 + RECORD);
    append_in_turn(create_file(), scaled(4000), 10, 0, data);
}

static void many_files(void)
{
    const double *data = noise(scaled(1000) + 40 + RECORD);
    for (hsize_t i = 0; i < scaled(1000); i++)
        append_in_turn(create_numbered_file(i), 2, 20, 0, data + i);
}

static void flush_often(void)
{
    const double *data = noise(scaled(40000) + RECORD);
    append_in_turn(create_file(), 1, scaled(40000), 5, data);
}

static void read_only(void)
{
    if (!arguments.source)
        die("read_only needs the file that sequential wrote");
    start_clock();
    hid_t file = H5Fopen(arguments.source, H5F_ACC_RDONLY, access_list);
    note_connector();
    hid_t dataset = H5Dopen2(file, "records", H5P_DEFAULT);
    hsize_t length = H5Dget_storage_size(dataset) / sizeof(double);
    double sum = 0;
    for (hsize_t start = 0; start < length; start += RECORD) {
        double record[RECORD];
        read_box(dataset, &start, AT(RECORD), record);
        sum += record[0] - record[RECORD - 1];
    }
    H5Dclose(dataset);
    close_file(file);

    const double *written = noise(length);
    double expected = 0;
    for (hsize_t start = 0; start < length; start += RECORD)
        expected += written[start] - written[start + RECORD - 1];
    if (fabs(sum - expected) > 1e-9)
        die("the records read back wrong");
}

static void metadata_only(void)
{
    hsize_t groups = scaled(4000);
    hid_t file = create_file();
    hid_t scalar = H5Screate(H5S_SCALAR);
    for (hsize_t i = 0; i < groups; i++) {
        hid_t group = H5Gcreate2(file, numbered(i), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        for (hsize_t j = 0; j < 4; j++) {
            hid_t attribute =
                H5Acreate2(group, numbered(j), H5T_NATIVE_HSIZE, scalar, H5P_DEFAULT, H5P_DEFAULT);
            H5Awrite(attribute, H5T_NATIVE_HSIZE, AT(i + j));
            H5Aclose(attribute);
        }
        H5Lcreate_soft("/", group, "top", H5P_DEFAULT, H5P_DEFAULT);
        H5Gclose(group);
    }
    for (hsize_t i = 0; i < groups; i++) {
        H5O_info2_t info;
        H5Oget_info_by_name3(file, numbered(i), &info, H5O_INFO_NUM_ATTRS, H5P_DEFAULT);
        if (info.num_attrs != 4)
            die("a group lost attributes");
    }
    H5Sclose(scalar);
    close_file(file);
}

const struct workload habits[] = {
    WORKLOAD(write_multi),
    WORKLOAD(many_datasets),
    WORKLOAD(many_files),
    WORKLOAD(flush_often),
    WORKLOAD(read_only),
    WORKLOAD(metadata_only),
    {0},
};
