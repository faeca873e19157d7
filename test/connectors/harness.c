#include "harness.h"

#include <ftw.h>
#include <h5coalesce.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void give_up(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    H5Eprint2(H5E_DEFAULT, stderr);
    abort();
}

hid_t not_negative(hid_t result, const char *file, int line, const char *what)
{
    if (result < 0)
        give_up(file, line, what);
    return result;
}

static char scratch[] = "scratch-XXXXXX";

void scratch_enter(void)
{
    REQUIRE(chdir(SCRATCH_ROOT) == 0 && mkdtemp(scratch) && chdir(scratch) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void scratch_leave(void)
{
    REQUIRE(chdir("..") == 0 && nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

pid_t child_start(void (*body)(const void *), const void *argument)
{
    fflush(NULL);
    pid_t child = (pid_t)MUST(fork());
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        body(argument);
        exit(0);
    }
    return child;
}

int child_wait(pid_t child)
{
    int status = 0;
    MUST(waitpid(child, &status, 0));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int in_child(void (*body)(const void *), const void *argument)
{
    return child_wait(child_start(body, argument));
}

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

hid_t access_list(const char *options)
{
    hid_t fapl = MUST(H5Pcreate(H5P_FILE_ACCESS));
    if ((options ? h5coalesce_set_fapl(fapl, options) : H5Pset_vol(fapl, H5VL_NATIVE, NULL)) >= 0)
        return fapl;
    H5Pclose(fapl);
    return H5I_INVALID_HID;
}

static hid_t proven(hid_t file, hid_t fapl, const char *options)
{
    char name[32] = "";
    MUST(H5VLget_connector_name(file, name, sizeof name));
    REQUIRE(strcmp(name, options ? "coalesce" : "native") == 0);
    MUST(H5Pclose(fapl));
    return file;
}

hid_t create_file(const char *name, const char *options)
{
    hid_t fapl = MUST(access_list(options));
    return proven(MUST(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, fapl)), fapl, options);
}

hid_t create_latest_file(const char *name, const char *options)
{
    hid_t fapl = MUST(access_list(options));
    MUST(H5Pset_libver_bounds(fapl, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    return proven(MUST(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, fapl)), fapl, options);
}

hid_t open_file(const char *name, unsigned flags, const char *options)
{
    hid_t fapl = MUST(access_list(options));
    return proven(MUST(H5Fopen(name, flags, fapl)), fapl, options);
}

uint64_t counter(hid_t object, const char *name)
{
    uint64_t value = 0;
    MUST(h5coalesce_get_counter(object, name, &value));
    return value;
}
