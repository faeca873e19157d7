/* A connector for tests: native HDF5 with injected failures and missing features.
 *
 * Its info string is a list of words, which hold for the process from the next file create or open:
 *   no_tokens    no object info and no tokens
 *   no_multi     one dataset to a write
 *   no_optional  no direct chunks, nor any other native optional operation
 *   no_reads     no dataset reads
 *   not_native   it says that it is the terminal connector
 * While the environment has FLAKY_DATASET=/NAME, every write to that dataset fails.
 */
#pragma once

#include "trigger.h"

#define FLAKY_VALUE 499
#define FLAKY_MESSAGE "injected failure"

#define FLAKY_TEXT_(value) #value
#define FLAKY_TEXT(value) FLAKY_TEXT_(value)
#define OVER_FLAKY(words) "under_vol=" FLAKY_TEXT(FLAKY_VALUE) ";under_info={" words "}"

struct flaky {
    struct trigger trigger; /* counts every call that can fail */
    const char *failed;     /* the first call that the trigger failed */
    long refused;           /* uses of a missing feature */
    long writes;            /* datasets or chunks written */
};

extern struct flaky flaky;
