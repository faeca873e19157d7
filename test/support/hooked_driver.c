#include "hooked_driver.h"

#include "check.h"
#include "hook.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    DRIVER_VALUE = 471 /* HDF5 keeps 256 to 511 for tests */
};

struct hooked_file {
    H5FD_t public;
    char *name;
    int descriptor, running_writes;
    haddr_t allocated, size;
};

void (*on_raw_write)(const char *file_name);
int nested_driver_calls;
bool write_never_returns;

static struct hooked_file *enter(H5FD_t *public)
{
    struct hooked_file *file = (struct hooked_file *)public;
    nested_driver_calls += file->running_writes > 0;
    return file;
}

static H5FD_t *open_file(const char *name, unsigned flags, hid_t fapl, haddr_t most)
{
    (void)fapl, (void)most;
    int mode = (flags & H5F_ACC_RDWR ? O_RDWR : O_RDONLY) | (flags & H5F_ACC_CREAT ? O_CREAT : 0) |
               (flags & H5F_ACC_TRUNC ? O_TRUNC : 0);
    int descriptor = open(name, mode, 0600);
    if (descriptor < 0)
        return NULL;
    struct hooked_file *file = malloc(sizeof *file);
    REQUIRE(file);
    *file = (struct hooked_file){.name = strdup(name),
                                 .descriptor = descriptor,
                                 .size = MUST(lseek(descriptor, 0, SEEK_END))};
    return &file->public;
}

static herr_t close_file(H5FD_t *public)
{
    struct hooked_file *file = enter(public);
    if (file->running_writes && !write_never_returns)
        FAIL("%s was closed under a running write", file->name);
    int status = close(file->descriptor);
    free(file->name);
    free(file);
    return status;
}

static int compare(const H5FD_t *one, const H5FD_t *other)
{
    return strcmp(((const struct hooked_file *)one)->name,
                  ((const struct hooked_file *)other)->name);
}

static haddr_t get_allocated(const H5FD_t *public, H5FD_mem_t kind)
{
    (void)kind;
    return ((const struct hooked_file *)public)->allocated;
}

static herr_t set_allocated(H5FD_t *public, H5FD_mem_t kind, haddr_t end)
{
    (void)kind;
    enter(public)->allocated = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *public, H5FD_mem_t kind)
{
    (void)kind;
    return ((const struct hooked_file *)public)->size;
}

static herr_t read_bytes(H5FD_t *public, H5FD_mem_t kind, hid_t dxpl, haddr_t at, size_t size,
                         void *bytes)
{
    (void)kind, (void)dxpl;
    memset(bytes, 0, size);
    return pread(enter(public)->descriptor, bytes, size, (off_t)at) < 0 ? -1 : 0;
}

static herr_t write_bytes(H5FD_t *public, H5FD_mem_t kind, hid_t dxpl, haddr_t at, size_t size,
                          const void *bytes)
{
    (void)dxpl;
    struct hooked_file *file = enter(public);
    file->running_writes++;
    hook_reach(IN_DRIVER);
    if (on_raw_write && kind == H5FD_MEM_DRAW)
        on_raw_write(file->name);
    file->running_writes--;
    file->size = MAX(file->size, at + size);
    return pwrite(file->descriptor, bytes, size, (off_t)at) == (ssize_t)size ? 0 : -1;
}

static herr_t truncate_file(H5FD_t *public, hid_t dxpl, hbool_t closing)
{
    (void)dxpl, (void)closing;
    struct hooked_file *file = enter(public);
    file->size = file->allocated;
    return ftruncate(file->descriptor, (off_t)file->size);
}

void use_hooked_driver(hid_t fapl)
{
    static const H5FD_class_t class = {
        .version = H5FD_CLASS_VERSION,
        .value = DRIVER_VALUE,
        .name = "hooked",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_WEAK,
        .open = open_file,
        .close = close_file,
        .cmp = compare,
        .get_eoa = get_allocated,
        .set_eoa = set_allocated,
        .get_eof = get_size,
        .read = read_bytes,
        .write = write_bytes,
        .truncate = truncate_file,
        .fl_map = H5FD_FLMAP_DICHOTOMY,
    };
    static hid_t driver;
    if (!driver)
        driver = MUST(H5FDregister(&class));
    MUST(H5Pset_driver(fapl, driver, NULL));
}
