/* Closes a dataset with a partly written chunk, unregisters its filter and closes the file. Before
 * 1.14.4, HDF5 tells no connector of that. */
#include <hdf5.h>

enum {
    BZIP2 = 307, /* one that the connector takes for lossless */
    LENGTH = 200
};

static size_t flip(unsigned flags, size_t count, const unsigned *values, size_t bytes, size_t *room,
                   void **buffer)
{
    (void)flags, (void)count, (void)values, (void)room;
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)*buffer)[i] ^= 1;
    return bytes;
}

int main(void)
{
    const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, BZIP2, 1, 1, "flip", NULL, NULL, flip};
    hid_t file = H5Fcreate("0.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, &(hsize_t){10 * LENGTH}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Zregister(&filter);
    H5Pset_chunk(creation, 1, &(hsize_t){2 * LENGTH});
    H5Pset_filter(creation, BZIP2, H5Z_FLAG_MANDATORY, 0, NULL);
    hid_t rows =
        H5Dcreate2(file, "rows", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    for (int i = 0; i < LENGTH; i++) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &(hsize_t){i}, NULL, &(hsize_t){1}, NULL);
        H5Dwrite(rows, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, &i);
    }
    if (H5Dclose(rows) < 0 || H5Zunregister(BZIP2) < 0 || H5Fclose(file) < 0)
        return 1;

    int values[10 * LENGTH] = {0};
    H5Zregister(&filter);
    file = H5Fopen("0.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    H5Dread(H5Dopen2(file, "rows", H5P_DEFAULT), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
            values);
    return values[LENGTH - 1] != LENGTH - 1;
}
