/* Everything that the report counts. The enums, the names and the report come from these lists. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* X(enum suffix, name in the report, meaning) */
#define COUNTER_LIST(X)                                                                            \
    X(WRITES_IN, "writes_in", "writes that the program made")                                      \
    X(WRITES_OUT, "writes_out", "writes passed to the connector below, merged or not")             \
    X(BYTES_IN, "bytes_in", "bytes that the program wrote")                                        \
    X(BYTES_OUT, "bytes_out", "bytes passed down, before compression")                             \
    X(CHUNKS_COMPRESSED, "chunks_compressed", "chunks that the connector encoded itself")          \
    X(MPI_CALLS, "mpi_calls", "MPI calls that the connector made")                                 \
    X(MPI_BYTES, "mpi_bytes", "bytes that those calls sent or fetched")

#define PHASE_LIST(X)                                                                              \
    X(BUFFER, "buffer", "copying writes into the log")                                             \
    X(MERGE, "merge", "sorting and assembling them")                                               \
    X(COMPRESS, "compress", "compressing, or waiting for the workers")                             \
    X(WRITE, "write", "in the connector below")

/* Why buffered data was written. */
#define DRAIN_LIST(X)                                                                              \
    X(FLUSH, "flush", "the program flushed")                                                       \
    X(CLOSE, "close", "the file was closed")                                                       \
    X(DATASET_CLOSE, "dataset_close", "the dataset was closed and not kept open")                  \
    X(EXIT, "exit", "the program ended")                                                           \
    X(BUDGET, "budget", "the budget was full")                                                     \
    X(AGE, "max_age", "the data had waited for max_age")                                           \
    X(COMPLETE, "complete", "whole chunks were ready, and waiting would gain nothing")             \
    X(READ, "read", "the program read the dataset")                                                \
    X(QUERY, "query", "the program asked about storage, or copied, deleted or mounted")            \
    X(SHRINK, "shrink", "the dataset shrank")                                                      \
    X(ORDER, "order", "a write that could not be buffered had to follow it")                       \
    X(REQUEST, "request", "the program called h5coalesce_drain")

/* Why a write was passed down at once. */
#define FORWARD_LIST(X)                                                                            \
    X(LARGE, "large", "it was large enough already")                                               \
    X(FIRST, "first", "it was the dataset's first write, or covered all of it")                    \
    X(OBSERVED, "observed", "the program reads or flushes after almost every write")               \
    X(TYPE, "type", "its type holds pointers, or its conversion cannot be done early")             \
    X(LAYOUT, "layout", "the dataset is compact, virtual, external, scalar or in tiny chunks")     \
    X(SELECTION, "selection", "its selection is empty, invalid or from another extent")            \
    X(TRANSFER, "transfer", "its transfer list has a transform, a callback or a buffer")           \
    X(FILE, "file", "the file is read-only or exposed, or the connector below lacks a feature")    \
    X(MEMORY, "memory", "it did not fit the budget, or memory ran out")                            \
    X(INDEPENDENT, "independent", "it was an independent write to a shared file")                  \
    X(MPI, "mpi", "mpi=off, this MPI or file does not allow it, or another rank had to forward")   \
    X(COMPRESSED, "compressed", "it was a collective write to a compressed dataset")               \
    X(PROGRESS, "progress", "this MPI serves one-sided reads only while their target calls it")

#define AS_COUNT(id, name, meaning) COUNT_##id,
#define AS_PHASE(id, name, meaning) PHASE_##id,
#define AS_DRAIN(id, name, meaning) DRAIN_##id,
#define AS_FORWARD(id, name, meaning) FORWARD_##id,
enum counter {
    COUNTER_LIST(AS_COUNT) COUNTERS
};
enum phase {
    PHASE_LIST(AS_PHASE) PHASES
};
enum drain_reason {
    DRAIN_LIST(AS_DRAIN) DRAIN_REASONS
};
enum forward_reason {
    FORWARD_LIST(AS_FORWARD) FORWARD_REASONS
};

enum {
    COUNTER_SUMS = COUNTERS + PHASES + DRAIN_REASONS + FORWARD_REASONS,
    COUNTER_FIELDS = COUNTER_SUMS + 2 /* the maxima */
};

struct counters {
    union {
        struct {
            uint64_t count[COUNTERS], nanoseconds[PHASES];
            uint64_t drains[DRAIN_REASONS], forwards[FORWARD_REASONS];
            uint64_t peak_memory;
            uint64_t chunk_row_bytes; /* that one write touched, where the budget split them */
        };
        uint64_t fields[COUNTER_FIELDS];
    };
};

void counters_merge(struct counters *into, const struct counters *from);

/* One member of struct counters. The JSON report nests it under its group, if it has one. */
struct counter_field {
    const char *group; /* "", "seconds" (held as nanoseconds), "drains" or "forwards" */
    const char *name;
    const char *meaning;
};

/* In the order of `fields`. */
extern const struct counter_field counter_fields[COUNTER_FIELDS];

/* How often data went down: each drain, and each write that was forwarded. A batch takes one write
 * for each chunk or slab, so this measures merging and writes_out does not. */
uint64_t counters_batches(const struct counters *counters);

/* Takes names such as "writes_in", "drains.flush" and "nanoseconds.merge". */
bool counters_lookup(const struct counters *counters, const char *name, uint64_t *value);
