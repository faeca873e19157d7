/* Runs a child so that, to the shell or launcher above, it seems to run alone. */
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

static _Noreturn void become(char *const *command, const sigset_t *mask, int error_pipe)
{
    /* The one signal that cannot be caught and passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(command[0], command);
    int cause = errno;
    _exit(write(error_pipe, &cause, sizeof cause) < 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
}

static int wait_passing_signals(pid_t child, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        if (number < 0 || number == SIGCHLD)
            continue;
        /* The terminal sent these to the child too, and mpiexec takes a second one as "abort". */
        bool from_keyboard = info.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
        if (!from_keyboard)
            kill(child, number);
    }
    return status;
}

int spawn_and_wait(char *const *command, int *status)
{
    sigset_t signals, original;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
        sigaddset(&signals, passed_on[i]);
    sigaddset(&signals, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &original);

    int error_pipe[2], cause = 0;
    if (pipe2(error_pipe, O_CLOEXEC) != 0)
        return errno;
    pid_t child = fork();
    if (child < 0)
        return errno;
    if (child == 0)
        become(command, &original, error_pipe[1]);
    close(error_pipe[1]);
    if (read(error_pipe[0], &cause, sizeof cause) != sizeof cause)
        cause = 0;
    close(error_pipe[0]);
    /* A summary that nobody reads must not replace the command's exit status. */
    signal(SIGPIPE, SIG_IGN);
    *status = wait_passing_signals(child, &signals);
    return cause;
}

void exit_like(int status)
{
    if (!WIFSIGNALED(status))
        exit(WEXITSTATUS(status));
    int number = WTERMSIG(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* to keep the command's own core file */
    signal(number, SIG_DFL);
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, number);
    sigprocmask(SIG_SETMASK, &others, NULL);
    raise(number);
    exit(128 + number);
}
