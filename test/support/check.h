/* Checks that end the test. Unlike Criterion's, they work in forked children and under MPI. */
#pragma once

#include <stdint.h>

#define FAIL(...) give_up_at(__FILE__, __LINE__, __VA_ARGS__)
#define REQUIRE(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define EQUAL(found, expected) equal_at(__FILE__, __LINE__, #found, (found), (expected))
/* Gives the call's result, which must not be negative. */
#define MUST(call) not_negative_at(__FILE__, __LINE__, #call, (call))
#define MUST_FAIL(call) ((call) < 0 ? (void)0 : FAIL("%s succeeded", #call))

/* Says what failed, after HDF5's error stack has been printed. The process aborts if it returns.
 * It prints on stderr, unless the suite defines its own. */
void on_failed_check(const char *message);

__attribute__((format(printf, 3, 4))) _Noreturn void give_up_at(const char *file, int line,
                                                                const char *format, ...);
void equal_at(const char *file, int line, const char *what, int64_t found, int64_t expected);
int64_t not_negative_at(const char *file, int line, const char *call, int64_t result);
