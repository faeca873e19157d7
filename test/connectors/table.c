#include "harness.h"

#include <stdlib.h>

const char *const layout_names[LAYOUTS] = {"contiguous", "big_endian", "chunked", "growing",
                                           "growing_gzip"};

/* Never 0, the fill value, and only partly compressible. */
static int cell(hsize_t index, int version)
{
    return (int)((index * 2654435761U >> 8 & 0xffff) + ((hsize_t)version << 16) + 1);
}

/* Closing an id clears the error stack, which tests want to read. */
static void close_keeping_errors(hid_t first, hid_t second)
{
    hid_t errors = H5Eget_current_stack();
    H5Idec_ref(first);
    H5Idec_ref(second);
    H5Eset_current_stack(errors);
}

hid_t table_create(hid_t parent, const char *name, enum layout layout, hsize_t rows)
{
    bool grows = layout >= GROWING;
    hid_t space = MUST(H5Screate_simple(2, (hsize_t[]){grows ? 0 : rows, COLUMNS},
                                        (hsize_t[]){grows ? H5S_UNLIMITED : rows, COLUMNS}));
    hid_t dcpl = MUST(H5Pcreate(H5P_DATASET_CREATE));
    if (layout >= CHUNKED)
        MUST(H5Pset_chunk(dcpl, 2, (hsize_t[]){CHUNK_ROWS, COLUMNS}));
    if (layout == GROWING_GZIP) {
        MUST(H5Pset_shuffle(dcpl));
        MUST(H5Pset_deflate(dcpl, 1));
    }
    hid_t type = layout == BIG_ENDIAN_CONTIGUOUS ? H5T_STD_I32BE : H5T_NATIVE_INT;
    hid_t table = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
    close_keeping_errors(space, dcpl);
    return table;
}

hssize_t table_rows(hid_t table)
{
    hid_t space = H5Dget_space(table);
    if (space < 0)
        return -1;
    hssize_t cells = H5Sget_simple_extent_npoints(space);
    MUST(H5Sclose(space));
    return cells / COLUMNS;
}

static herr_t transfer(hid_t table, hsize_t first, hsize_t rows, int *cells, bool writes)
{
    hsize_t count[] = {rows, COLUMNS};
    hid_t space = H5Dget_space(table);
    if (space < 0)
        return -1;
    hid_t memory = MUST(H5Screate_simple(2, count, NULL));
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){first, 0}, NULL, count, NULL));
    herr_t status = writes ? H5Dwrite(table, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, cells)
                           : H5Dread(table, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, cells);
    close_keeping_errors(space, memory);
    return status;
}

static int *new_rows(hsize_t rows)
{
    int *cells = calloc(rows * COLUMNS + 1, sizeof *cells);
    REQUIRE(cells);
    return cells;
}

herr_t table_write(hid_t table, hsize_t first, hsize_t rows, int version)
{
    hssize_t length = table_rows(table);
    if (length < 0 || ((hsize_t)length < first + rows &&
                       H5Dset_extent(table, (hsize_t[]){first + rows, COLUMNS}) < 0))
        return -1;
    int *cells = new_rows(rows);
    for (hsize_t i = 0; i < rows * COLUMNS; i++)
        cells[i] = cell(first * COLUMNS + i, version);
    herr_t status = transfer(table, first, rows, cells, true);
    free(cells);
    return status;
}

void table_fill(hid_t table, hsize_t first, hsize_t rows, int version)
{
    for (hsize_t row = first; row < first + rows; row++)
        MUST(table_write(table, row, 1, version));
}

htri_t table_holds(hid_t table, hsize_t first, hsize_t rows, int version)
{
    int *cells = new_rows(rows);
    htri_t holds = transfer(table, first, rows, cells, false) < 0 ? -1 : 1;
    for (hsize_t i = 0; holds > 0 && i < rows * COLUMNS; i++)
        holds = cells[i] == cell(first * COLUMNS + i, version);
    free(cells);
    return holds;
}

bool file_holds(const char *file_name, const char *name, hsize_t rows, int version)
{
    hid_t file = open_file(file_name, H5F_ACC_RDONLY, NULL);
    hid_t table = MUST(H5Dopen2(file, name, H5P_DEFAULT));
    bool holds = table_holds(table, 0, rows, version) > 0;
    MUST(H5Dclose(table));
    MUST(H5Fclose(file));
    return holds;
}
