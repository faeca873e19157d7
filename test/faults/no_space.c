/* Real write errors from the kernel. */
#include "error_stack.h"
#include "harness.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SPACE = 64 << 10,
    ROWS = 2048,
    NO_PRIVATE_DISK = 77
};

struct attempt {
    int (*confine)(void); /* returns the errno that writes will get */
    enum layout layout;
    const char *options;
};

SCRATCH_SUITE(no_space);

static int limit_file_size(void)
{
    struct rlimit limit;
    MUST(getrlimit(RLIMIT_FSIZE, &limit));
    limit.rlim_cur = SPACE;
    REQUIRE(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    MUST(setrlimit(RLIMIT_FSIZE, &limit));
    return EFBIG;
}

static bool map_to_root(const char *map, unsigned id)
{
    int file = open(map, O_WRONLY);
    return dprintf(file, "0 %u 1", id) > 0 && close(file) == 0;
}

/* A tmpfs that only this process sees. It needs no privileges where user namespaces are on. */
static int enter_small_disk(void)
{
    unsigned user = getuid();
    unsigned group = getgid();
    mkdir("disk", 0700);
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
        dprintf(open("/proc/self/setgroups", O_WRONLY), "deny") < 0 ||
        !map_to_root("/proc/self/uid_map", user) || !map_to_root("/proc/self/gid_map", group) ||
        mount("tmpfs", "disk", "tmpfs", 0, "size=64k") < 0)
        _exit(NO_PRIVATE_DISK);
    MUST(chdir("disk"));
    return ENOSPC;
}

static void overfill(const void *argument)
{
    const struct attempt *attempt = argument;
    int cause = attempt->confine();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t file = create_file("full.h5", attempt->options);
    hid_t table = MUST(table_create(file, "table", attempt->layout, ROWS));
    herr_t status = 0;
    for (hsize_t row = 0; row < ROWS && status >= 0; row++)
        status = table_write(table, row, 1, 1);
    if (status >= 0) {
        MUST(H5Dclose(table));
        status = H5Fclose(file);
    }
    REQUIRE(status < 0);
    REQUIRE(error_mentions(strerror(cause)));
    /* HDF5 itself crashes at exit after it has failed to close a file. */
    _exit(0);
}

static void assert_cause_reaches_the_caller(int (*confine)(void))
{
    static const char *const options[] = {"", "budget=64KiB"};
    for (int i = 0; i < 2 * LAYOUTS; i++) {
        struct attempt attempt = {confine, i / 2, options[i % 2]};
        int status = in_child(overfill, &attempt);
        if (status == NO_PRIVATE_DISK)
            cr_skip_test("this system does not let a process mount its own tmpfs");
        cr_expect_eq(status, 0, "%s, \"%s\"", layout_names[attempt.layout], attempt.options);
    }
}

Test(no_space, a_file_size_limit_reaches_the_caller)
{
    assert_cause_reaches_the_caller(limit_file_size);
}

Test(no_space, a_full_disk_reaches_the_caller)
{
    assert_cause_reaches_the_caller(enter_small_disk);
}
