/* Counters by file and dataset name, and their two printed forms. */
#pragma once

#include "report/counters.h"

#include <stdbool.h>
#include <stdio.h>

struct report;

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
