/* Closes its dataset, and ends without HDF5 closing. Natively the numbers are in the file. */
#include <hdf5.h>

enum {
    LENGTH = 200
};

int main(void)
{
    static const int zeros[LENGTH];
    H5dont_atexit();
    hid_t file = H5Fcreate("0.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, &(hsize_t){LENGTH}, NULL);
    hid_t rows =
        H5Dcreate2(file, "rows", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Dwrite(rows, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, zeros);
    H5Dclose(rows);
    H5Fflush(file, H5F_SCOPE_LOCAL);
    for (int i = 1; i < LENGTH; i++) {
        rows = H5Dopen2(file, "rows", H5P_DEFAULT);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &(hsize_t){i}, NULL, &(hsize_t){1}, NULL);
        H5Dwrite(rows, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, &i);
        H5Dclose(rows);
    }
    return 0;
}
