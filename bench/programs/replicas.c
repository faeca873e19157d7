/* The call sequences of three real writers, with made-up data. */
#include "support.h"

/* hep-cce2/root_serialization: each data product has a dataset of bytes and one of offsets. */
static void event_writer(void)
{
    const hsize_t products = 200, events = scaled(60), longest = 400;
    const char *bytes = (const char *)noise(events * products + longest);
    hsize_t *sizes = allocate(events * products * sizeof *sizes);
    for (hsize_t i = 0; i < events * products; i++)
        sizes[i] = 1 + random_below(longest);
    struct layout blobs = {.rank = 1, .chunk = {4096}, .unlimited = true, .type = H5T_NATIVE_CHAR};
    struct layout index = {.rank = 1, .chunk = {128}, .unlimited = true, .type = H5T_NATIVE_HSIZE};

    hid_t file = create_file();
    hid_t group = H5Gcreate2(file, "events", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (hsize_t i = 0; i < 2 * products; i++)
        H5Dclose(create_dataset(group, numbered(i), i % 2 ? &index : &blobs));
    H5Dclose(create_dataset(group, "ids", &index));
    H5Gclose(group);
    for (hsize_t event = 0; event < events; event++) {
        group = H5Gopen2(file, "events", H5P_DEFAULT);
        append_by_name(group, "ids", index.type, 1, &event);
        for (hsize_t product = 0; product < products; product++) {
            hsize_t i = event * products + product;
            hsize_t offset =
                append_by_name(group, numbered(2 * product), blobs.type, sizes[i], bytes + 8 * i);
            append_by_name(group, numbered(2 * product + 1), index.type, 1, &offset);
        }
        H5Gclose(group);
    }
    close_file(file);
}

/* Realm writes one hyperslab for each run that is contiguous in memory. Its instances here are
 * blocks of a 3-D region, whose runs are `run` elements of a row. */
static void write_realm_instances(hsize_t planes, hsize_t run)
{
    const hsize_t side = 64, block = 32;
    const double *data = noise(planes * side * side);
    struct layout layout = {.rank = 3, .dims = {planes, side, side}};
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "field", &layout);
    for (hsize_t left = 0; left < side; left += block)
        for (hsize_t row = 0; row < planes * side; row++)
            for (hsize_t column = left; column < left + block; column += run)
                write_box(dataset, AT(row / side, row % side, column), AT(1, 1, run),
                          data + row * side + column);
    H5Dclose(dataset);
    close_file(file);
}

static void realm_runs(void)
{
    write_realm_instances(scaled(800), 32);
}

/* An array of structures has no run longer than an element. */
static void realm_elements(void)
{
    write_realm_instances(scaled(32), 1);
}

/* Realm fills each subregion by writing one 64 KiB block of the value again and again. */
static void realm_fill(void)
{
    enum {
        HEIGHT = 32,
        WIDTH = 256,
        SUBREGIONS = 8
    };
    static double blocks[SUBREGIONS][HEIGHT * WIDTH];
    for (int region = 0; region < SUBREGIONS; region++)
        for (int i = 0; i < HEIGHT * WIDTH; i++)
            blocks[region][i] = region + 0.5;
    struct layout layout = {.rank = 2, .dims = {scaled(160) * HEIGHT, (hsize_t)SUBREGIONS * WIDTH}};
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "field", &layout);
    for (hsize_t region = 0; region < SUBREGIONS; region++)
        for (hsize_t row = 0; row < layout.dims[0]; row += HEIGHT)
            write_box(dataset, AT(row, region * WIDTH), AT(HEIGHT, WIDTH), blocks[region]);
    H5Dclose(dataset);
    close_file(file);
}

/* QMCPACK appends one row to each observable, in chunks of one row, and flushes after a block. */
static void qmcpack(void)
{
    const hsize_t observables = 24, width = 48, steps_in_block = 10;
    const hsize_t steps = scaled(60) * steps_in_block;
    const double *data = noise(steps + observables + width);
    struct layout scalars = {.rank = 1, .chunk = {1}, .unlimited = true};
    struct layout arrays = {.rank = 2, .dims = {0, width}, .chunk = {1, width}, .unlimited = true};
    hid_t file = create_file();
    for (hsize_t i = 0; i < observables; i++)
        H5Dclose(create_dataset(file, numbered(i), i % 3 ? &scalars : &arrays));
    for (hsize_t step = 0; step < steps; step++) {
        for (hsize_t i = 0; i < observables; i++)
            append_by_name(file, numbered(i), H5T_NATIVE_DOUBLE, 1, data + step + i);
        if ((step + 1) % steps_in_block == 0)
            H5Fflush(file, H5F_SCOPE_LOCAL);
    }
    close_file(file);
}

const struct workload replicas[] = {
    WORKLOAD(event_writer), WORKLOAD(realm_runs), WORKLOAD(realm_elements),
    WORKLOAD(realm_fill),   WORKLOAD(qmcpack),    {0},
};
