/* Using the connector on an ordinary file neither loads MPI nor starts it. */
#include "connector.h"
#include "scratch.h"

#include <criterion/criterion.h>
#include <h5coalesce.h>
#include <link.h>
#include <string.h>

static int is_mpi(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strncmp(basename(object->dlpi_name), "libmpi", strlen("libmpi")) == 0;
}

Test(serial, program_never_loads_or_starts_mpi, .init = scratch_enter, .fini = scratch_leave,
     .timeout = 30)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), space = H5Screate_simple(1, &(hsize_t){64}, NULL);
    cr_assert_geq(h5coalesce_set_fapl(access, "mpi=relaxed"), 0);
    hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t data =
        H5Dcreate2(file, "a", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (hsize_t i = 0; i < 32; i++) {
        H5Sselect_elements(space, H5S_SELECT_SET, 1, &i);
        cr_assert_geq(H5Dwrite(data, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, &(int){1}), 0);
    }
    cr_assert_geq(H5Fflush(file, H5F_SCOPE_LOCAL), 0);
    cr_expect_lt(counter(file, "writes_out"), 8);
    cr_expect_eq(counter(file, "mpi_calls"), 0);

#ifdef H5_HAVE_PARALLEL
    /* HDF5 has loaded it. */
    int started = 1;
    MPI_Initialized(&started);
    cr_expect(dl_iterate_phdr(is_mpi, NULL) && !started);
#else
    cr_expect_not(dl_iterate_phdr(is_mpi, NULL));
#endif
    H5Dclose(data);
    H5Sclose(space);
    H5Pclose(access);
    cr_expect_geq(H5Fclose(file), 0);
}
