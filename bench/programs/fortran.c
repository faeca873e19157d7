/* Gives the Fortran writers their data and their file name. */
#include "support.h"

#include <string.h>

typedef void fortran_writer(const char *path, int path_length, int rows, int columns,
                            const double *values);
fortran_writer write_matrix_rows, append_matrix_columns;

static void call(fortran_writer *writer, hsize_t rows, hsize_t columns)
{
    const char *path = output_path(0);
    writer(path, (int)strlen(path), (int)rows, (int)columns, noise(rows * columns));
}

static void fortran_rows(void)
{
    call(write_matrix_rows, 400, scaled(2000));
}

static void fortran_append(void)
{
    call(append_matrix_columns, RECORD, scaled(60000));
}

static const struct workload fortran[] = {WORKLOAD(fortran_rows), WORKLOAD(fortran_append), {0}};

const struct workload *const workload_tables[] = {fortran, NULL};
