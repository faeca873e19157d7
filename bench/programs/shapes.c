/* Selections and types: ranks 1 to 4, strides, points, overlaps, conversion and compounds. */
#include "support.h"

/* Covers a dataset with equal boxes, the first axis slowest. */
static void write_tiling(const struct layout *layout, const hsize_t *box)
{
    hsize_t boxes = 1, elements = 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        boxes *= layout->dims[axis] / box[axis];
        elements *= box[axis];
    }
    const double *data = noise(boxes * elements);
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "a", layout);
    for (hsize_t i = 0; i < boxes; i++) {
        hsize_t start[MAX_RANK] = {0}, rest = i;
        for (int axis = layout->rank - 1; axis >= 0; axis--) {
            hsize_t along = layout->dims[axis] / box[axis];
            start[axis] = rest % along * box[axis];
            rest /= along;
        }
        write_box(dataset, start, box, data + i * elements);
    }
    H5Dclose(dataset);
    close_file(file);
}

static void tiles_2d(void)
{
    write_tiling(&(struct layout){.rank = 2, .dims = {16 * scaled(64), 2048}}, AT(16, 16));
}

static void pencils_3d(void)
{
    hsize_t length = scaled(128);
    struct layout layout = {.rank = 3, .dims = {length, 128, 128}, .chunk = {32, 32, 32}};
    write_tiling(&layout, AT(length, 1, 1));
}

static void slices_4d(void)
{
    struct layout layout = {.rank = 4, .dims = {scaled(32), 48, 48, 40}, .chunk = {4, 24, 24, 40}};
    write_tiling(&layout, AT(1, 48, 48, 1));
}

static void write_rows_as(hid_t type)
{
    write_tiling(&(struct layout){.rank = 2, .dims = {scaled(60000), 32}, .type = type}, AT(1, 32));
}

static void converted(void)
{
    write_rows_as(H5T_NATIVE_FLOAT);
}

static void big_endian(void)
{
    write_rows_as(H5T_IEEE_F64BE);
}

/* Runs a pattern on one contiguous 1-D dataset, with as many values as it has elements. */
static void write_line(hsize_t length, void (*pattern)(hid_t, hsize_t, const double *))
{
    const double *data = noise(length);
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "a", &(struct layout){.rank = 1, .dims = {length}});
    pattern(dataset, length, data);
    H5Dclose(dataset);
    close_file(file);
}

static void write_sliding_windows(hid_t dataset, hsize_t length, const double *data)
{
    for (hsize_t start = 0; start + 64 <= length; start += 16)
        write_box(dataset, &start, AT(64), data + length - 64 - start);
}

static void overlapping(void)
{
    write_line(16 * scaled(100000) + 48, write_sliding_windows);
}

static void write_channels(hid_t dataset, hsize_t length, const double *data)
{
    const hsize_t channels = 64, samples = 256;
    for (hsize_t block = 0; block < length; block += channels * samples)
        for (hsize_t channel = 0; channel < channels; channel++) {
            hid_t selection = H5Dget_space(dataset);
            H5Sselect_hyperslab(selection, H5S_SELECT_SET, AT(block + channel), &channels, &samples,
                                NULL);
            write_selection(dataset, H5T_NATIVE_DOUBLE, selection,
                            data + block + channel * samples);
        }
}

static void strided(void)
{
    write_line(scaled(160) * 64 * 256, write_channels);
}

static void points(void)
{
    const hsize_t batch = 16, rows = scaled(100), width = 512;
    const hsize_t *order = permutation(rows * width);
    const double *data = noise(rows * width);
    hsize_t *coordinates = allocate(2 * rows * width * sizeof *coordinates);
    for (hsize_t i = 0; i < rows * width; i++) {
        coordinates[2 * i] = order[i] / width;
        coordinates[2 * i + 1] = order[i] % width;
    }
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "a", &(struct layout){.rank = 2, .dims = {rows, width}});
    for (hsize_t i = 0; i < rows * width; i += batch) {
        hid_t selection = H5Dget_space(dataset);
        H5Sselect_elements(selection, H5S_SELECT_SET, batch, coordinates + 2 * i);
        write_selection(dataset, H5T_NATIVE_DOUBLE, selection, data + i);
    }
    H5Dclose(dataset);
    close_file(file);
}

/* The interiors of mesh blocks that have two layers of ghost cells in memory. */
static void ghost_cells(void)
{
    const hsize_t side = 8, padded = 12, across = 16, blocks = scaled(16) * across * across;
    const double *data = noise(blocks + padded * padded * padded);
    struct layout layout = {.rank = 3, .dims = {scaled(16) * side, across * side, across * side}};
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "a", &layout);
    hid_t memory = H5Screate_simple(3, AT(padded, padded, padded), NULL);
    H5Sselect_hyperslab(memory, H5S_SELECT_SET, AT(2, 2, 2), NULL, AT(side, side, side), NULL);
    for (hsize_t i = 0; i < blocks; i++) {
        hsize_t start[] = {i / across / across * side, i / across % across * side,
                           i % across * side};
        hid_t selection = select_box(dataset, start, AT(side, side, side));
        H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, selection, H5P_DEFAULT, data + i);
        H5Sclose(selection);
    }
    H5Sclose(memory);
    H5Dclose(dataset);
    close_file(file);
}

static void fields(void)
{
    enum {
        FIELDS = 6,
        BATCH = 64
    };
    hsize_t length = scaled(8000) * BATCH;
    const double *data = noise(length + FIELDS);
    hid_t whole = H5Tcreate(H5T_COMPOUND, FIELDS * sizeof(double)), parts[FIELDS];
    for (hsize_t i = 0; i < FIELDS; i++) {
        parts[i] = H5Tcreate(H5T_COMPOUND, sizeof(double));
        H5Tinsert(parts[i], numbered(i), 0, H5T_NATIVE_DOUBLE);
        H5Tinsert(whole, numbered(i), i * sizeof(double), H5T_NATIVE_DOUBLE);
    }
    struct layout layout = {.rank = 1, .dims = {length}, .chunk = {4096}, .type = whole};
    hid_t file = create_file();
    hid_t dataset = create_dataset(file, "a", &layout);
    for (hsize_t start = 0; start < length; start += BATCH)
        for (hsize_t i = 0; i < FIELDS; i++)
            write_selection(dataset, parts[i], select_box(dataset, &start, AT(BATCH)),
                            data + start + i);
    H5Dclose(dataset);
    close_file(file);
}

const struct workload shapes[] = {
    WORKLOAD(tiles_2d),
    WORKLOAD(pencils_3d),
    WORKLOAD(slices_4d),
    WORKLOAD(converted),
    WORKLOAD(big_endian),
    WORKLOAD(overlapping),
    WORKLOAD(strided),
    WORKLOAD(points),
    WORKLOAD(ghost_cells),
    WORKLOAD(fields),
    {0},
};
