#include "harness.h"

#include "scratch.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CASE_SECONDS = 60,
    MESSAGES_PER_CASE = 3
};

int world_rank, world_size;

static char label[256];
static int failures, messages;

static void report_hang(int signal_number)
{
    static const char verdict[] = ": timed out\n";
    (void)signal_number;
    bool said = write(STDOUT_FILENO, label, strlen(label)) > 0 &&
                write(STDOUT_FILENO, verdict, sizeof verdict - 1) > 0;
    _exit(said ? 1 : 2);
}

void harness_start(void)
{
    static char line[BUFSIZ]; /* MPI leaves stdout unbuffered, which would mix the ranks' lines */
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    MUST(setvbuf(stdout, line, _IOLBF, sizeof line));
    MUST(sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_hang}, NULL));
    case_begin("start");
    char folder[PATH_MAX] = "";
    if (world_rank == 0)
        MUST(snprintf(folder, sizeof folder, "%s", scratch_enter_under(NULL)));
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    MUST(chdir(folder));
}

bool harness_has_failed(void)
{
    return failures > 0;
}

int harness_finish(void)
{
    int finalized;
    case_begin("finish");
    MPI_Finalized(&finalized);
    if (!finalized) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Finalize();
    }
    if (world_rank == 0)
        scratch_leave();
    return harness_has_failed();
}

void case_begin(const char *format, ...)
{
    va_list arguments;
    char name[200];
    va_start(arguments, format);
    (void)vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    (void)snprintf(label, sizeof label, "FAIL %s (rank %d of %d)", name, world_rank, world_size);
    messages = 0;
    const char *patience = getenv("CASE_SECONDS");
    alarm(patience ? (unsigned)strtoul(patience, NULL, 10) : CASE_SECONDS);
}

void record_failure(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    char message[512];
    failures++;
    if (messages++ >= MESSAGES_PER_CASE)
        return;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    printf("%s: %s:%d: %s\n", label, basename(file), line, message);
}

/* Ends the launch, as the other ranks would wait. */
void on_failed_check(const char *message)
{
    printf("%s: %s\n", label, message);
    _exit(1);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static herr_t print_errors(hid_t stack, void *unused)
{
    (void)unused;
    return H5Eprint2(stack, stderr);
}

void errors_expected(bool expected)
{
    MUST(H5Eset_auto2(H5E_DEFAULT, expected ? NULL : print_errors, NULL));
}

/* MPI yields in a loop while it waits. With more ranks than cores, sleeping is much cheaper. */
int sched_yield(void)
{
    static int crowded = -1;
    if (crowded < 0)
        crowded = getenv("MPIR_CVAR_CH4_PROGRESS_THROTTLE") != NULL;
    return crowded ? usleep(1) : (int)syscall(SYS_sched_yield);
}

void sleep_ms(int milliseconds)
{
    usleep(1000U * (unsigned)milliseconds);
}
