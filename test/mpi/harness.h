/* Runs named cases on every rank of one launch. Criterion forks, which MPI does not allow. */
#pragma once

#include "arrays.h"
#include "check.h"
#include "connector.h"

#include <hdf5.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

extern int world_rank, world_size;

/* Starts MPI and enters a new scratch folder that all ranks share. */
void harness_start(void);
/* Ends MPI unless the test has, removes the folder and returns the exit status. */
int harness_finish(void);
bool harness_has_failed(void);

/* Names the case in every later message, and ends the launch if the case hangs: after a minute, or
 * as the variable CASE_SECONDS says. */
__attribute__((format(printf, 1, 2))) void case_begin(const char *format, ...);

__attribute__((format(printf, 3, 4))) void record_failure(const char *file, int line,
                                                          const char *format, ...);

/* Records a failure and goes on, so that the ranks stay in step. */
#define EXPECT(condition, ...)                                                                     \
    ((condition) ? (void)0 : record_failure(__FILE__, __LINE__, __VA_ARGS__))

void *allocate(size_t count, size_t size);
/* Turns HDF5's own printing of errors off around calls that should fail. */
void errors_expected(bool expected);
void sleep_ms(int milliseconds);
