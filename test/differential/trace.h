/* What a run observes. The native run records it; each later run must repeat it exactly, and the
 * process exits with EXIT_DIFFERS at the first observation that does not. */
#pragma once

#include <hdf5.h>
#include <stdbool.h>

enum {
    EXIT_DIFFERS = 3
};

extern bool narrating; /* print the calls and the difference */
/* Native keeps no error stack inside a filter. While this is set, failures have no cause. */
extern bool in_filter_hook;

void trace_record(void);
void trace_compare(void);

void observe_bytes(const char *label, const void *bytes, size_t size);
void observe_text(const char *label, const char *text);
int64_t observe(const char *label, int64_t value);
int64_t observe_status(const char *label, int64_t result);

/* CALL observes success, or failure and its innermost error. VALUE observes the result itself. */
#define CALL(call) observe_status(#call, (call))
#define OK(call) (observe_status(#call, (call)) >= 0)
#define VALUE(expression) observe(#expression, (int64_t)(expression))

/* SAY prints a call on one line, followed by the details that were noted since the last. */
void narrate(bool is_detail, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define SAY(...) (narrating ? narrate(false, __VA_ARGS__) : (void)0)
#define NOTE(...) (narrating ? narrate(true, __VA_ARGS__) : (void)0)

/* "[2,3]", in one of a few buffers that are reused in turn. */
const char *tuple(int rank, const hsize_t *values);
