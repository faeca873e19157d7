/* The classic write patterns: appends, records, columns, compressed frames, and their controls. */
#include "support.h"

#include <string.h>

enum {
    STREAMS = 100,
    RECORDS = 200000,
    CHUNK_128_KIB = 16384,
    ROWS = 180,
    COLUMNS = 360
};

static const struct layout stream = {.rank = 1, .chunk = {1024}, .unlimited = true};

static void append(void)
{
    hsize_t events = scaled(2000);
    const double *data = noise((events + STREAMS) * RECORD);
    hid_t file = create_file();
    hid_t *datasets = create_datasets(file, STREAMS, &stream);
    for (hsize_t event = 0; event < events; event++)
        for (hsize_t i = 0; i < STREAMS; i++)
            append_rows(datasets[i], H5T_NATIVE_DOUBLE, RECORD, data + (event + i) * RECORD);
    close_datasets(datasets, STREAMS);
    close_file(file);
}

static void reopen(void)
{
    hsize_t events = scaled(500);
    const double *data = noise((events + STREAMS) * RECORD);
    hid_t file = create_file();
    close_datasets(create_datasets(file, STREAMS, &stream), STREAMS);
    for (hsize_t event = 0; event < events; event++)
        for (hsize_t i = 0; i < STREAMS; i++)
            append_by_name(file, numbered(i), H5T_NATIVE_DOUBLE, RECORD,
                           data + (event + i) * RECORD);
    close_file(file);
}

/* Record i goes to slot order[i] * spacing. */
static void write_records(hsize_t count, const hsize_t *order, hsize_t spacing, hsize_t chunk)
{
    const double *data = noise(count * RECORD);
    struct layout layout = {.rank = 1, .dims = {count * spacing * RECORD}, .chunk = {chunk}};
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "records", &layout);
    for (hsize_t i = 0; i < count; i++)
        write_box(dataset, AT(order[i] * spacing * RECORD), AT(RECORD), data + i * RECORD);
    H5Dclose(dataset);
    close_file(file);
}

static void sequential(void)
{
    write_records(scaled(RECORDS), ascending(scaled(RECORDS)), 1, 0);
}

static void backwards(void)
{
    hsize_t count = scaled(RECORDS / 4);
    hsize_t *order = allocate(count * sizeof *order);
    for (hsize_t i = 0; i < count; i++)
        order[i] = count - 1 - i;
    write_records(count, order, 1, 0);
}

static void shuffled(void)
{
    write_records(scaled(RECORDS), permutation(scaled(RECORDS)), 1, 0);
}

static void shuffled_chunked(void)
{
    write_records(scaled(RECORDS), permutation(scaled(RECORDS)), 1, CHUNK_128_KIB);
}

static void sparse(void)
{
    write_records(scaled(RECORDS), permutation(scaled(RECORDS)), 2, CHUNK_128_KIB);
}

static void columns(void)
{
    hsize_t height = scaled(3000), width = 700;
    const double *data = noise(height * width);
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "a", &(struct layout){.rank = 2, .dims = {height, width}});
    for (hsize_t column = 0; column < width; column++)
        write_box(dataset, AT(0, column), AT(height, 1), data + column * height);
    H5Dclose(dataset);
    close_file(file);
}

static void write_frames(hsize_t depth, hsize_t rows, hsize_t columns)
{
    struct layout layout = {
        .rank = 3, .dims = {scaled(60), ROWS, COLUMNS}, .chunk = {depth, rows, columns}, .gzip = 4};
    const double *data = weather(layout.dims[0], ROWS, COLUMNS);
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "frames", &layout);
    for (hsize_t frame = 0; frame < layout.dims[0]; frame++)
        write_box(dataset, AT(frame, 0, 0), AT(1, ROWS, COLUMNS), data + frame * ROWS * COLUMNS);
    H5Dclose(dataset);
    close_file(file);
}

static void gzip_across(void)
{
    write_frames(30, 45, 90);
}

static void gzip_aligned(void)
{
    write_frames(1, ROWS, COLUMNS);
}

static void write_whole_datasets(hsize_t count, hsize_t length)
{
    const double *data = noise(length + count);
    struct layout layout = {.rank = 1, .dims = {length}};
    hid_t file = create_file();
    for (hsize_t i = 0; i < count; i++) {
        hid_t dataset = create_dataset(file, numbered(i), &layout);
        H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, data + i);
        H5Dclose(dataset);
    }
    close_file(file);
}

static void large(void)
{
    write_whole_datasets(8, scaled(8 << 20));
}

static void tiny_sets(void)
{
    write_whole_datasets(scaled(9000), 20);
}

static void read_back(void)
{
    hsize_t length = scaled(RECORDS / 2) * RECORD;
    const double *data = noise(length);
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "records", &(struct layout){.rank = 1, .dims = {length}});
    for (hsize_t start = 0; start < length; start += RECORD) {
        double copy[RECORD];
        write_box(dataset, &start, AT(RECORD), data + start);
        read_box(dataset, &start, AT(RECORD), copy);
        if (memcmp((const char *)copy, (const char *)(data + start), sizeof copy) != 0)
            die("a record read back wrong");
    }
    H5Dclose(dataset);
    close_file(file);
}

const struct workload patterns[] = {
    WORKLOAD(append),      WORKLOAD(reopen),
    WORKLOAD(sequential),  WORKLOAD(backwards),
    WORKLOAD(shuffled),    WORKLOAD(shuffled_chunked),
    WORKLOAD(sparse),      WORKLOAD(columns),
    WORKLOAD(gzip_across), WORKLOAD(gzip_aligned),
    WORKLOAD(large),       WORKLOAD(tiny_sets),
    WORKLOAD(read_back),   {0},
};
