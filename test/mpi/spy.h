/* Wrappers on MPI's profiling interface and on system calls. They count this rank's calls and
 * inject faults. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct traffic {
    uint64_t calls, bytes;
};

struct spy {
    struct traffic connector;          /* communication that the plugin itself asked for */
    uint64_t data_sent, data_received; /* of those bytes, in messages between two ranks */
    uint64_t collective_writes, independent_writes;
    struct traffic system_writes;

    bool fail_next_write;                /* of a dataset; it runs under a file size limit of zero */
    volatile sig_atomic_t write_refused; /* and met the limit, which takes a rank that does I/O */
    int next_write_delay_us;
    int exchanges_before_failure; /* of one MPI_Fetch_and_op, counting that one */
    bool failure_takes_effect;    /* at its target all the same */
    bool refuse_windows;
    uint64_t shared_memory_size, shared_memory_free; /* replace the real ones, unless 0 */
    const char *library_version;                     /* likewise */
};

extern struct spy spy;
