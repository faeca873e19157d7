#include "files.h"

#include "support.h"

#include <string.h>

void visit_file(const char *path, H5O_iterate2_t visit)
{
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    H5Ovisit3(file, H5_INDEX_NAME, H5_ITER_INC, visit, NULL, H5O_INFO_BASIC);
    H5Fclose(file);
}

hbool_t get_chunk(hid_t dataset, hsize_t *chunk)
{
    hid_t dcpl = H5Dget_create_plist(dataset);
    bool chunked = H5Pget_layout(dcpl) == H5D_CHUNKED;
    if (chunked)
        H5Pget_chunk(dcpl, H5S_MAX_RANK, chunk);
    H5Pclose(dcpl);
    return chunked;
}

int main(int argc, char **argv)
{
    start_hdf5();
    if (argc >= 2 && strcmp(argv[1], "digest") == 0) {
        digest(argc - 2, argv + 2);
    } else if (argc >= 3 && strcmp(argv[1], "rewrite") == 0) {
        arguments.directory = argv[2];
        rewrite(argc - 3, argv + 3);
        print_result();
    } else {
        die("usage: files digest FILE... | files rewrite DIRECTORY FILE...");
    }
    return 0;
}
