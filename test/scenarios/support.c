#include "support.h"

#include "hooked_driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool native;
hid_t file, dataset;

static pid_t test_process;

/* Criterion's assertions do not work in a forked child. */
void on_failed_check(const char *message)
{
    if (getpid() == test_process)
        cr_assert_fail("%s", message);
    fprintf(stderr, "%s\n", message);
}

void needs_connector(void)
{
    if (!native)
        return;
    scratch_leave(); /* Criterion runs no fixture after a skip */
    cr_skip_test("it tests the connector itself");
}

void in_empty_folder(void)
{
    native = getenv("SCENARIOS_NATIVE") != NULL;
    unsetenv("HDF5_VOL_CONNECTOR");
    test_process = getpid();
    scratch_enter();
}

void with_file(void)
{
    in_empty_folder();
    file = create_file("a.h5", access_list(""));
}

void with_pending(void)
{
    with_file();
    dataset = create_chunked(file, "d", LENGTH);
    fill_in_pieces(dataset, 1);
}

hid_t access_list(const char *options)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return MUST(access_list_for(native ? NULL : options));
}

hid_t latest_format(void)
{
    hid_t fapl = access_list("");
    MUST(H5Pset_libver_bounds(fapl, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    return fapl;
}

hid_t create_file(const char *name, hid_t fapl)
{
    return proven(MUST(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, fapl)), !native);
}

hid_t create_hooked_file(const char *name, const char *options)
{
    hid_t fapl = access_list(options);
    use_hooked_driver(fapl);
    return create_file(name, fapl);
}

hid_t open_file(const char *name, unsigned flags)
{
    return proven(MUST(H5Fopen(name, flags, access_list(""))), !native);
}

hid_t open_natively(const char *name)
{
    hid_t fapl = MUST(access_list_for(NULL));
    MUST(H5Pset_fapl_stdio(fapl));
    MUST(H5Pset_file_locking(fapl, false, true));
    return MUST(H5Fopen(name, H5F_ACC_RDONLY, fapl));
}

hid_t chunks_of(int rank, const hsize_t *chunk)
{
    hid_t dcpl = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_chunk(dcpl, rank, chunk));
    return dcpl;
}

hid_t create_dataset(hid_t location, const char *name, hid_t type, int rank, const hsize_t *dims,
                     hid_t dcpl)
{
    bool chunked = dcpl != H5P_DEFAULT && H5Pget_layout(dcpl) == H5D_CHUNKED;
    const hsize_t unlimited[] = {H5S_UNLIMITED, H5S_UNLIMITED, H5S_UNLIMITED};
    hid_t space = MUST(H5Screate_simple(rank, dims, chunked ? unlimited : NULL));
    hid_t id = MUST(H5Dcreate2(location, name, type, space, H5P_DEFAULT, dcpl, H5P_DEFAULT));
    MUST(H5Sclose(space));
    return id;
}

hid_t create_chunked(hid_t location, const char *name, hsize_t length)
{
    return create_dataset(location, name, H5T_NATIVE_INT, 1, &length, chunks_of(1, DIMS(CHUNK)));
}

hid_t create_contiguous(hid_t location, const char *name)
{
    return create_dataset(location, name, H5T_NATIVE_INT, 1, DIMS(LENGTH), H5P_DEFAULT);
}

hid_t line_of(hsize_t length)
{
    return MUST(H5Screate_simple(1, &length, NULL));
}

hid_t run_in(hid_t id, hsize_t start, hsize_t count)
{
    hid_t space = MUST(H5Dget_space(id));
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL));
    return space;
}

hsize_t length_of(hid_t id)
{
    hid_t space = MUST(H5Dget_space(id));
    hsize_t length = MUST(H5Sget_simple_extent_npoints(space));
    MUST(H5Sclose(space));
    return length;
}

/* One buffer serves every call, so each write's values are overwritten by the next. */
int *ramp(int first, size_t count)
{
    static int values[1 << 20];
    for (size_t i = 0; i < count; i++)
        values[i] = first + (int)i;
    return values;
}

herr_t write_box(hid_t id, hid_t type, const hsize_t *start, const hsize_t *count, hid_t dxpl,
                 const void *values)
{
    hid_t space = MUST(H5Dget_space(id));
    hid_t memory = MUST(H5Screate_simple(H5Sget_simple_extent_ndims(space), count, NULL));
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    if (H5Dwrite(id, type, memory, space, dxpl, values) < 0)
        return -1; /* closing the spaces would clear the error stack */
    MUST(H5Sclose(memory));
    return H5Sclose(space);
}

herr_t write_run(hid_t id, hsize_t start, hsize_t count, int base)
{
    return write_box(id, H5T_NATIVE_INT, &start, &count, H5P_DEFAULT,
                     ramp(base + (int)start, count));
}

void append(hid_t id, hsize_t count, int base)
{
    hsize_t length = length_of(id);
    MUST(H5Dset_extent(id, DIMS(length + count)));
    MUST(write_run(id, length, count, base));
}

void fill_in_pieces(hid_t id, int base)
{
    uint64_t before = native ? 0 : counter(id, "bytes_out");
    for (hsize_t start = 0; start < LENGTH; start += PIECE)
        MUST(write_run(id, start, PIECE, base));
    uint64_t passed_down = native ? 0 : counter(id, "bytes_out") - before;
    EQUAL(passed_down <= LENGTH * sizeof(int) / 4, true);
}

void *read_all(hid_t id, hid_t type)
{
    void *values = calloc(length_of(id) + 1, H5Tget_size(type));
    MUST(H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    return values;
}

static void expect_line(hid_t id, hsize_t start, hsize_t count, int base, int slope)
{
    EQUAL(start + count <= length_of(id), true);
    int *values = read_all(id, H5T_NATIVE_INT);
    for (int i = (int)start; i < (int)(start + count); i++)
        if (values[i] != base + slope * i)
            cr_assert_fail("element %d is %d, not %d", i, values[i], base + slope * i);
    free(values);
}

void expect_run(hid_t id, hsize_t start, hsize_t count, int base)
{
    expect_line(id, start, count, base, 1);
}

void expect_constant(hid_t id, hsize_t start, hsize_t count, int value)
{
    expect_line(id, start, count, value, 0);
}

void expect_by_name(hid_t location, const char *name, int base)
{
    hid_t id = MUST(H5Dopen2(location, name, H5P_DEFAULT));
    expect_run(id, 0, LENGTH, base);
    MUST(H5Dclose(id));
}

void expect_on_disk(const char *file_name, const char *name, int base)
{
    hid_t id = open_natively(file_name);
    expect_by_name(id, name, base);
    MUST(H5Fclose(id));
}

void close_all(void)
{
    MUST(H5Dclose(dataset));
    MUST(H5Fclose(file));
}

/* The size is asked for afterwards, so that the direct read is the first to meet pending data. */
struct raw_chunk read_chunk(hid_t id, const hsize_t *offset)
{
    hsize_t stored;
    struct raw_chunk chunk = {.bytes = malloc(1 << 20), .size = 1 << 20};
#if H5_VERSION_GE(2, 0, 0)
    MUST(H5Dread_chunk2(id, H5P_DEFAULT, offset, &chunk.mask, chunk.bytes, &chunk.size));
#else
    MUST(H5Dread_chunk(id, H5P_DEFAULT, offset, &chunk.mask, chunk.bytes));
#endif
    MUST(H5Dget_chunk_storage_size(id, offset, &stored));
    chunk.size = stored;
    return chunk;
}
