/* Puts a report where the user asked for it, without overwriting that of a concurrent process. */
#include "base/clock.h"
#include "base/proc.h"
#include "base/text.h"
#include "report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SIBLINGS_MAX = 100000
};

/* With the process id, this tells one copy of the plugin from every other. */
static uint64_t loaded_at;

__attribute__((constructor)) static void note_load_time(void)
{
    loaded_at = clock_ns(CLOCK_REALTIME);
}

/* The kernel counts in ticks. Rounding up keeps the run just before this one in the past. */
static uint64_t process_start(void)
{
    uint64_t ticks = proc_stat(PROC_START_TICKS);
    uint64_t start = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
                     (ticks + 1) * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
    return ticks > 0 && start < loaded_at ? start : loaded_at;
}

/* Expands %p and %%. Returns whether the process id went into the path. */
static bool expand(const char *pattern, char path[PATH_MAX + 16])
{
    bool has_pid = false;
    size_t length = 0;
    for (; *pattern && length < PATH_MAX; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p') {
            length += (size_t)snprintf(path + length, 16, "%d", getpid());
            has_pid = true;
            pattern++;
        } else {
            pattern += pattern[0] == '%' && pattern[1] == '%';
            path[length++] = *pattern;
        }
    }
    path[length] = '\0';
    return has_pid;
}

/* Opens a file that is new or ours or, if `replace`, stale. Fails with EEXIST for any other. */
static int claim(const char *path, bool replace)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | (replace ? 0 : O_EXCL), 0666);
    if (replace ? descriptor < 0 : descriptor >= 0 || errno != EEXIST)
        return descriptor;
    if (!replace && (descriptor = open(path, O_RDWR | O_CLOEXEC)) < 0) {
        errno = EEXIST;
        return -1;
    }
    /* The lock decides between processes that find the same stale file. */
    bool busy = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    char head[256];
    ssize_t length = pread(descriptor, head, sizeof head - 1, 0);
    head[length > 0 ? length : 0] = '\0';
    struct report_stamp stamp;
    bool stamped = report_read_stamp(head, &stamp);
    bool ours = stamped && stamp.pid == (uint64_t)getpid() && stamp.loaded == loaded_at;
    if (ours || (replace && !busy && (!stamped || stamp.written < process_start())))
        return descriptor;
    close(descriptor);
    errno = EEXIST;
    return -1;
}

/* Tries report.json, report.PID.json, report.PID.2.json and so on. */
static int claim_any(const char *path, bool replace)
{
    const char *base = basename(path), *dot = strrchr(base, '.');
    int stem = (int)(dot && dot > base ? (size_t)(dot - path) : strlen(path));
    int descriptor = claim(path, replace);
    for (int attempt = 1; descriptor < 0 && errno == EEXIST && attempt < SIBLINGS_MAX; attempt++) {
        char sibling[PATH_MAX + 64], number[16] = "";
        if (attempt > 1)
            snprintf(number, sizeof number, ".%d", attempt);
        snprintf(sibling, sizeof sibling, "%.*s.%d%s%s", stem, path, getpid(), number, path + stem);
        descriptor = claim(sibling, false);
    }
    return descriptor;
}

static bool write_file(const struct report *report, const char *path, bool replace)
{
    struct stat status;
    bool stream =
        strncmp(path, "/dev/std", 8) == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
    int descriptor =
        stream ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : claim_any(path, replace);
    if (descriptor < 0)
        return false;
    FILE *out = fdopen(descriptor, "w");
    if (!out) {
        close(descriptor);
        return false;
    }
    struct report_stamp stamp = {(uint64_t)getpid(), loaded_at, clock_ns(CLOCK_REALTIME)};
    report_write_stamped_json(report, &stamp, out);
    /* Truncating last means that no other process ever finds our file without its stamp. */
    bool written =
        fflush(out) == 0 && !ferror(out) && (stream || ftruncate(descriptor, ftello(out)) == 0);
    return fclose(out) == 0 && written;
}

/* One write keeps the summaries of several processes apart. */
static bool write_stderr(const struct report *report)
{
    char text[16384];
    FILE *out = fmemopen(text, sizeof text, "w");
    report_write_summary(report, out ? out : stderr);
    if (!out)
        return true;
    fclose(out);
    text[sizeof text - 1] = '\0';
    return fputs(text, stderr) >= 0;
}

bool report_publish(const struct report *report, const char *destination)
{
    if (!*destination)
        return true;
    if (strcmp(destination, "stderr") == 0)
        return write_stderr(report);
    char path[PATH_MAX + 16];
    /* Process ids repeat across machines, and each process was promised a file of its own. */
    bool replace = !expand(destination, path);
    if (write_file(report, path, replace))
        return true;
    const char *cause = strerror(errno);
    fprintf(stderr, "coalesce: cannot write the report %s: %s\n", text_printable(path, 200).text,
            cause);
    return false;
}
