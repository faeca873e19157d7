/* Preloaded into nccopy, to time it from file creation through close like the other programs. */
#include "support.h"

#include <dlfcn.h>
#include <netcdf.h>

static int output = -1;

int nc_create(const char *path, int cmode, int *ncidp)
{
    int (*create)(const char *, int, int *) = dlsym(RTLD_NEXT, "nc_create");
    start_clock();
    int status = create(path, cmode, ncidp);
    note_connector();
    output = *ncidp;
    return status;
}

int nc_close(int ncid)
{
    int (*close_netcdf)(int) = dlsym(RTLD_NEXT, "nc_close");
    int status = close_netcdf(ncid);
    if (ncid == output) {
        stop_clock();
        print_result();
    }
    return status;
}
