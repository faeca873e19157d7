/* Wrappers on MPI's profiling interface. They count this rank's calls and inject faults. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct traffic {
    uint64_t calls;
    uint64_t bytes; /* sent and received */
};

struct spy {
    struct traffic connector; /* communication that the plugin itself asked for */
    uint64_t collective_writes, independent_writes;

    bool fail_next_write;                /* it runs under a file size limit of zero */
    volatile sig_atomic_t write_refused; /* and met the limit, which takes a rank that does I/O */
    int write_delay_ms;                  /* before each pwrite */
    bool refuse_windows;
    const char *library_version; /* replaces the real one */
};

extern struct spy spy;
