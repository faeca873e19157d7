/* Selects the connector from C, with no environment variable.
 *   cc api.c $(pkg-config --cflags --libs h5coalesce) -lhdf5 */
#include <h5coalesce.h>
#include <hdf5.h>
#include <inttypes.h>
#include <stdio.h>

int main(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (h5coalesce_set_fapl(access, "budget=64MiB") < 0)
        return 1;
    hid_t file = H5Fcreate("squares.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);

    const hsize_t length = 10000, one = 1;
    hid_t space = H5Screate_simple(1, &length, NULL), memory = H5Screate_simple(1, &one, NULL);
    hid_t dataset =
        H5Dcreate2(file, "squares", H5T_NATIVE_HSIZE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (hsize_t i = 0; i < length; i++) {
        hsize_t square = i * i;
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &i, NULL, &one, NULL);
        if (H5Dwrite(dataset, H5T_NATIVE_HSIZE, memory, space, H5P_DEFAULT, &square) < 0)
            return 1;
    }

    uint64_t in, out;
    if (h5coalesce_drain(file) < 0 || h5coalesce_get_counter(file, "writes_in", &in) < 0 ||
        h5coalesce_get_counter(file, "writes_out", &out) < 0)
        return 1;
    printf("%" PRIu64 " writes became %" PRIu64 "\n", in, out);

    H5Dclose(dataset);
    H5Sclose(memory);
    H5Sclose(space);
    H5Pclose(access);
    return H5Fclose(file) < 0;
}
