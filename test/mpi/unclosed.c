/* A program that closes nothing still leaves complete files: first by H5close, then by
 * MPI_Finalize. */
#include "sheet.h"

static struct file *leave_open(H5F_libver_t format)
{
    struct file *file =
        file_prepare(MPI_COMM_WORLD, format == H5F_LIBVER_LATEST ? "mpi=relaxed" : DEFAULTS);
    MUST(H5Pset_libver_bounds(file->access, format, H5F_LIBVER_LATEST));
    file_create(file);
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        sheet_write_blocks(sheet_primed(file, &shapes[i]), patch_rows(10, 10), 1);
    /* A lone rank's close changes the order in which HDF5 closes the rest. */
    if (file->rank == 0)
        sheet_drop_cache(file->sheets[0]);
    return file;
}

int main(void)
{
    harness_start();
    for (int by_finalize = 0; by_finalize < 2; by_finalize++) {
        case_begin("nothing closed before %s", by_finalize ? "MPI_Finalize" : "H5close");
        struct file *files[] = {leave_open(H5F_LIBVER_EARLIEST), leave_open(H5F_LIBVER_LATEST)};
        if (by_finalize) {
            MPI_Finalize();
        } else {
            MUST(H5close());
            MPI_Barrier(MPI_COMM_WORLD);
        }
        file_verify(files[0]);
        file_verify(files[1]);
    }
    return harness_finish();
}
