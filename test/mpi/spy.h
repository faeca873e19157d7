/* Wrappers on MPI's profiling interface. They count this rank's calls and inject faults. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct traffic {
    uint64_t calls;
    uint64_t bytes; /* sent and received */
};

struct spy {
    struct traffic connector; /* communication that the plugin itself asked for */
    uint64_t collective_writes, independent_writes;

    bool fail_next_write; /* it takes part as usual, then reports an I/O error */
    int write_delay_ms;   /* before each pwrite */
    bool refuse_windows;
    const char *library_version; /* replaces the real one */
};

extern struct spy spy;
