/* Why a command left no report. */
#include "cli/cli.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_SONAME_OF_1_14 = 310,
    SONAME_MAX = 64
};

static bool names_old_library(const char *image, size_t size)
{
    const char *end = image + size;
    for (const char *at = image; (at = memmem(at, (size_t)(end - at), "\0libhdf5", 8)); at++) {
        char name[SONAME_MAX] = "";
        memcpy(name, at + 1, end - at < SONAME_MAX ? (size_t)(end - at - 1) : SONAME_MAX - 1);
        const char *version = strstr(name, ".so.");
        if (version && strtol(version + 4, NULL, 10) < FIRST_SONAME_OF_1_14)
            return true;
    }
    return false;
}

static const char *cause_in_image(const char *image, size_t size)
{
    static const char embedded[] = "HDF5 library version: ";
    if (size < 4 || memcmp(image, "\177ELF", 4) != 0)
        return NULL;
    if (memmem(image, size, embedded, sizeof embedded - 1))
        return "HDF5 is linked into the program statically: link it to a shared libhdf5";
    if (names_old_library(image, size))
        return "the program is linked to an HDF5 older than 1.14";
    return NULL;
}

static const char *cause_in_program(const char *program)
{
    char *path = find_program(program);
    int descriptor = path ? open(path, O_RDONLY) : -1;
    free(path);
    if (descriptor < 0)
        return NULL;
    const char *cause = NULL;
    struct stat status;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (image != MAP_FAILED) {
        cause = cause_in_image(image, size);
        munmap(image, size);
    }
    close(descriptor);
    return cause;
}

void explain_missing_report(const char *program, int status)
{
    if (WIFSIGNALED(status)) {
        warnx(
            "no report: signal %d (%s) ended the command, and data that it had not flushed is lost",
            WTERMSIG(status), strsignal(WTERMSIG(status)));
        return;
    }
    const char *preload = getenv("HDF5_PLUGIN_PRELOAD");
    const char *cause = preload && strcmp(preload, "::") == 0
                            ? "HDF5_PLUGIN_PRELOAD=:: turns all of HDF5's plugins off"
                            : cause_in_program(program);
    if (cause) {
        warnx("the connector was never loaded. The likely cause: %s", cause);
        return;
    }
    warnx("the connector was never loaded, or left no report. The likely causes:");
    if (WEXITSTATUS(status) != 0)
        fputs("  - the command failed before it used HDF5, or one of its processes was killed\n",
              stderr);
    fputs("  - it does not use HDF5, or its HDF5 is older than 1.14 or linked statically\n"
          "  - a script, container or launcher dropped HDF5_VOL_CONNECTOR or HDF5_PLUGIN_PATH\n"
          "  - it ended with _exit, or ran on nodes that do not share the --tmpdir folder\n",
          stderr);
}
