#include "connector.h"

#include "check.h"

#include <h5coalesce.h>
#include <string.h>

hid_t access_list_for(const char *options)
{
    hid_t fapl = MUST(H5Pcreate(H5P_FILE_ACCESS));
    if ((options ? h5coalesce_set_fapl(fapl, options) : H5Pset_vol(fapl, H5VL_NATIVE, NULL)) >= 0)
        return fapl;
    H5Pclose(fapl);
    return H5I_INVALID_HID;
}

hid_t proven(hid_t object, bool coalesced)
{
    char name[32] = "";
    MUST(H5VLget_connector_name(object, name, sizeof name));
    if (strcmp(name, coalesced ? "coalesce" : "native") != 0)
        FAIL("the connector is %s", name);
    return object;
}

uint64_t counter(hid_t object, const char *name)
{
    uint64_t value = 0;
    if (h5coalesce_get_counter(object, name, &value) < 0)
        FAIL("the connector is not active, or has no counter %s", name);
    return value;
}
