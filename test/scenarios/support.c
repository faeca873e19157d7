#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool native;
hid_t file, dataset;

static char folder[] = "/tmp/scenario-XXXXXX";

int64_t checked(int64_t result, const char *call, const char *source, int line)
{
    if (result < 0) {
        H5Eprint2(H5E_DEFAULT, stderr);
        cr_assert_fail("%s:%d: %s failed", source, line, call);
    }
    return result;
}

void equal(int64_t found, int64_t expected, const char *what, const char *source, int line)
{
    if (found != expected)
        cr_assert_fail("%s:%d: %s is %lld, not %lld", source, line, what, (long long)found,
                       (long long)expected);
}

void needs_connector(void)
{
    if (native)
        cr_skip_test("it tests the connector itself");
}

uint64_t counter(hid_t object, const char *name)
{
    uint64_t value = 0;
    if (!native)
        OK(h5coalesce_get_counter(object, name, &value));
    return value;
}

void in_empty_folder(void)
{
    native = getenv("SCENARIOS_NATIVE") != NULL;
    unsetenv("HDF5_VOL_CONNECTOR");
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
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

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void leave_folder(void)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH);
}

hid_t access_list(const char *options)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t fapl = OK(H5Pcreate(H5P_FILE_ACCESS));
    if (!native)
        OK(h5coalesce_set_fapl(fapl, options));
    return fapl;
}

hid_t latest_format(void)
{
    hid_t fapl = access_list("");
    OK(H5Pset_libver_bounds(fapl, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    return fapl;
}

static hid_t served_as_expected(hid_t id)
{
    char name[32];
    OK(H5VLget_connector_name(id, name, sizeof name));
    EQUAL(strcmp(name, native ? "native" : "coalesce"), 0);
    return id;
}

hid_t create_file(const char *name, hid_t fapl)
{
    return served_as_expected(OK(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, fapl)));
}

hid_t open_file(const char *name, unsigned flags)
{
    return served_as_expected(OK(H5Fopen(name, flags, access_list(""))));
}

hid_t open_natively(const char *name)
{
    hid_t fapl = OK(H5Pcreate(H5P_FILE_ACCESS));
    OK(H5Pset_vol(fapl, H5VL_NATIVE, NULL));
    OK(H5Pset_fapl_stdio(fapl));
    OK(H5Pset_file_locking(fapl, false, true));
    return OK(H5Fopen(name, H5F_ACC_RDONLY, fapl));
}

hid_t chunks_of(int rank, const hsize_t *chunk)
{
    hid_t dcpl = OK(H5Pcreate(H5P_DATASET_CREATE));
    OK(H5Pset_chunk(dcpl, rank, chunk));
    return dcpl;
}

hid_t create_dataset(hid_t location, const char *name, hid_t type, int rank, const hsize_t *dims,
                     hid_t dcpl)
{
    bool chunked = dcpl != H5P_DEFAULT && H5Pget_layout(dcpl) == H5D_CHUNKED;
    const hsize_t unlimited[] = {H5S_UNLIMITED, H5S_UNLIMITED, H5S_UNLIMITED};
    hid_t space = OK(H5Screate_simple(rank, dims, chunked ? unlimited : NULL));
    hid_t id = OK(H5Dcreate2(location, name, type, space, H5P_DEFAULT, dcpl, H5P_DEFAULT));
    OK(H5Sclose(space));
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
    return OK(H5Screate_simple(1, &length, NULL));
}

hid_t run_in(hid_t id, hsize_t start, hsize_t count)
{
    hid_t space = OK(H5Dget_space(id));
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL));
    return space;
}

hsize_t length_of(hid_t id)
{
    hid_t space = OK(H5Dget_space(id));
    hsize_t length = OK(H5Sget_simple_extent_npoints(space));
    OK(H5Sclose(space));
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
    hid_t space = OK(H5Dget_space(id));
    hid_t memory = OK(H5Screate_simple(H5Sget_simple_extent_ndims(space), count, NULL));
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    if (H5Dwrite(id, type, memory, space, dxpl, values) < 0)
        return -1; /* closing the spaces would clear the error stack */
    OK(H5Sclose(memory));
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
    OK(H5Dset_extent(id, DIMS(length + count)));
    OK(write_run(id, length, count, base));
}

void fill_in_pieces(hid_t id, int base)
{
    uint64_t before = counter(id, "bytes_out");
    for (hsize_t start = 0; start < LENGTH; start += PIECE)
        OK(write_run(id, start, PIECE, base));
    uint64_t passed_down = counter(id, "bytes_out") - before;
    EQUAL(passed_down <= LENGTH * sizeof(int) / 4, true);
}

void *read_all(hid_t id, hid_t type)
{
    void *values = calloc(length_of(id) + 1, H5Tget_size(type));
    OK(H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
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
    hid_t id = OK(H5Dopen2(location, name, H5P_DEFAULT));
    expect_run(id, 0, LENGTH, base);
    OK(H5Dclose(id));
}

void expect_on_disk(const char *file_name, const char *name, int base)
{
    hid_t id = open_natively(file_name);
    expect_by_name(id, name, base);
    OK(H5Fclose(id));
}

void close_all(void)
{
    OK(H5Dclose(dataset));
    OK(H5Fclose(file));
}

/* The size is asked for afterwards, so that the direct read is the first to meet pending data. */
struct raw_chunk read_chunk(hid_t id, const hsize_t *offset)
{
    hsize_t stored;
    struct raw_chunk chunk = {.bytes = malloc(1 << 20), .size = 1 << 20};
#if H5_VERSION_GE(2, 0, 0)
    OK(H5Dread_chunk2(id, H5P_DEFAULT, offset, &chunk.mask, chunk.bytes, &chunk.size));
#else
    OK(H5Dread_chunk(id, H5P_DEFAULT, offset, &chunk.mask, chunk.bytes));
#endif
    OK(H5Dget_chunk_storage_size(id, offset, &stored));
    chunk.size = stored;
    return chunk;
}
