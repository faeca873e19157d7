#include "host/metadata.h"

#include "host/inspect.h"

#include <dlfcn.h>

enum {
    FORCE_INDEPENDENT = -1
};

static herr_t (*get_all_coll_metadata_ops)(hid_t fapl, bool *collective);
static herr_t (*get_file_struct)(void *object, H5I_type_t type, void **file);
static void (*swap_modes)(void *file, int *of_file, bool *of_call);

void metadata_bind(void *library)
{
    *(void **)&get_all_coll_metadata_ops = dlsym(library, "H5Pget_all_coll_metadata_ops");
    *(void **)&get_file_struct = dlsym(library, "H5VL_native_get_file_struct");
    *(void **)&swap_modes = dlsym(library, "H5F_set_coll_metadata_reads");
}

bool metadata_is_collective(hid_t fapl)
{
    bool collective = false;
    return get_all_coll_metadata_ops && get_all_coll_metadata_ops(fapl, &collective) >= 0 &&
           collective;
}

bool metadata_can_be_read_alone(const struct lower *lower)
{
    return inspect_knows_internals() && get_file_struct && swap_modes &&
           lower->class->value == H5_VOL_NATIVE;
}

struct metadata_mode metadata_read_alone(const struct lower *lower, void *object, H5I_type_t type)
{
    struct metadata_mode mode = {NULL, FORCE_INDEPENDENT, false};
    if (metadata_can_be_read_alone(lower) && get_file_struct(object, type, &mode.file) >= 0)
        swap_modes(mode.file, &mode.of_file, &mode.of_call);
    return mode;
}

void metadata_restore(struct metadata_mode mode)
{
    if (mode.file)
        swap_modes(mode.file, &mode.of_file, &mode.of_call);
}
