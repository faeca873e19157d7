/* The inside of a report, for the files that read and print one. */
#pragma once

#include "report/report.h"

/* Past these limits, counters go to rows of this name, so that a report stays bounded. */
#define REPORT_OTHERS "(others)"
enum {
    REPORT_FILES_MAX = 10000,
    REPORT_DATASETS_MAX = 100000,
    REPORT_NAME_BYTES_MAX = 32 << 20
};

/* The totals, a file or a dataset. A row's counters include those of its children. */
struct report_row {
    struct counters counters;
    const char *name;
    struct report_row *parent, *first_child, *last_child, *next_sibling;
    struct report_row *next_in_bucket;
    uint64_t hash;
};

struct report {
    struct report_row totals;
    uint64_t budget, peak_memory, ranks;
    size_t files, datasets, name_bytes;
    struct report_row **buckets;
    size_t bucket_count;
};

/* Finds or adds a row. Returns NULL without memory, or if `parent` is NULL. */
struct report_row *report_child(struct report *report, struct report_row *parent, const char *name);

/* Which copy of the plugin wrote a JSON report, and when. Times are nanoseconds since 1970. */
struct report_stamp {
    uint64_t pid, loaded, written;
};

void report_write_stamped_json(const struct report *report, const struct report_stamp *stamp,
                               FILE *out);

/* Reads the stamp back from the first bytes of a report. */
bool report_read_stamp(const char *head, struct report_stamp *stamp);

/* What held merging back, as sentences that say what to do about it. */
void report_write_advice(const struct report *report, FILE *out);
