/* netCDF-4 through its C library. */
#include "support.h"

#include <netcdf.h>

enum {
    ROWS = 180,
    COLUMNS = 360
};

static void check(int status)
{
    if (status != NC_NOERR)
        die(nc_strerror(status));
}

/* Creates a file with the dimensions time, y and x. */
static int create_grid(size_t times, size_t rows, size_t columns, int dimensions[3])
{
    int file;
    check(nc_initialize());
    start_clock();
    check(nc_create(output_path(0), NC_NETCDF4, &file));
    note_connector();
    check(nc_def_dim(file, "time", times, &dimensions[0]));
    check(nc_def_dim(file, "y", rows, &dimensions[1]));
    check(nc_def_dim(file, "x", columns, &dimensions[2]));
    return file;
}

static void close_grid(int file)
{
    check(nc_close(file));
    stop_clock();
}

static void nc_records(void)
{
    enum {
        VARIABLES = 20
    };
    size_t records = scaled(1000);
    const double *data = noise(records + VARIABLES + 16);
    int dimensions[3], variables[VARIABLES];
    int file = create_grid(NC_UNLIMITED, 4, 4, dimensions);
    for (int i = 0; i < VARIABLES; i++)
        check(nc_def_var(file, numbered(i), NC_FLOAT, i % 2 ? 3 : 1, dimensions, &variables[i]));
    for (size_t record = 0; record < records; record++)
        for (int i = 0; i < VARIABLES; i++)
            check(nc_put_vara_double(file, variables[i], (size_t[]){record, 0, 0},
                                     (size_t[]){1, 4, 4}, data + record + i));
    close_grid(file);
}

/* Writes frames `rows` at a time. */
static void write_frames(size_t frames, size_t rows, int deflate)
{
    const double *data = weather(frames, ROWS, COLUMNS);
    int dimensions[3], variable;
    int file = create_grid(frames, ROWS, COLUMNS, dimensions);
    check(nc_def_var(file, "temperature", NC_FLOAT, 3, dimensions, &variable));
    if (deflate) {
        check(nc_def_var_chunking(file, variable, NC_CHUNKED, (size_t[]){1, ROWS, COLUMNS}));
        check(nc_def_var_deflate(file, variable, 1, 1, deflate));
    }
    for (size_t row = 0; row < frames * ROWS; row += rows)
        check(nc_put_vara_double(file, variable, (size_t[]){row / ROWS, row % ROWS, 0},
                                 (size_t[]){1, rows, COLUMNS}, data + row * COLUMNS));
    close_grid(file);
}

static void nc_frames(void)
{
    write_frames(scaled(200), ROWS, 0);
}

static void nc_deflate_rows(void)
{
    write_frames(scaled(60), 1, 4);
}

static const struct workload netcdf[] = {
    WORKLOAD(nc_records), WORKLOAD(nc_frames), WORKLOAD(nc_deflate_rows), {0}};

const struct workload *const workload_tables[] = {netcdf, NULL};
