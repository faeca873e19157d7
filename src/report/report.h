/* Counters by file and dataset name, and their two printed forms. */
#pragma once

#include "base/table.h"
#include "report/counters.h"

#include <stdio.h>

/* Past these limits, counters go to rows of this name, so that a report stays bounded. */
#define REPORT_OTHERS "(others)"
enum {
    REPORT_FILES_MAX = 10000,
    REPORT_DATASETS_MAX = 100000,
    REPORT_NAME_BYTES_MAX = 32 << 20
};

/* The totals, a file or a dataset. A row's counters include those of its children. */
struct report_row {
    struct table_node node;
    struct counters counters;
    const char *name;
    struct report_row *parent, *first_child, *last_child, *next_sibling;
};

struct report {
    struct report_row totals;
    uint64_t budget, peak_memory, ranks;
    size_t files, datasets, name_bytes;
    struct table rows;
};

struct report *report_new(void);
void report_free(struct report *report);

/* Merges counters into the row of that name and into the totals, in constant time.
 * A NULL dataset adds to the file's row only. Short of memory, it adds to the totals only. */
void report_add(struct report *report, const char *file, const char *dataset,
                const struct counters *counters);

/* Records the largest budget, peak of connector memory and number of ranks seen. */
void report_note(struct report *report, uint64_t budget, uint64_t peak_memory, unsigned ranks);

/* Rows as bytes, for sending to another rank of the same job. Release them with free. */
void *report_pack(const struct report *report, size_t *size);
void report_add_packed(struct report *report, const void *packed, size_t size);

/* Writes the summary to stderr, or JSON to a path, as the `report` option says.
 * A later call replaces the file that an earlier one wrote. A failure gets a line on stderr. */
bool report_publish(const struct report *report, const char *destination);

void report_write_json(const struct report *report, FILE *out);
void report_write_summary(const struct report *report, FILE *out);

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
