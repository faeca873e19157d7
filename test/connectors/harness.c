#include "harness.h"

void scratch_enter_on_disk(void)
{
    scratch_enter_under(SCRATCH_ROOT);
}

static hid_t opened(hid_t file, hid_t fapl, const char *options)
{
    MUST(H5Pclose(fapl));
    return proven(file, options != NULL);
}

hid_t create_file(const char *name, const char *options)
{
    hid_t fapl = MUST(access_list_for(options));
    return opened(MUST(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, fapl)), fapl, options);
}

hid_t create_latest_file(const char *name, const char *options)
{
    hid_t fapl = MUST(access_list_for(options));
    MUST(H5Pset_libver_bounds(fapl, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    return opened(MUST(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, fapl)), fapl, options);
}

hid_t open_file(const char *name, unsigned flags, const char *options)
{
    hid_t fapl = MUST(access_list_for(options));
    return opened(MUST(H5Fopen(name, flags, fapl)), fapl, options);
}
