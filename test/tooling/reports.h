#pragma once

#include "report/report.h"

/* What the writer prints. The text lasts until the next call. */
const char *printed(const struct report *report, void (*write)(const struct report *, FILE *));

struct counters writes(uint64_t in, uint64_t out);

/* Two files with three datasets, in which every counter differs from every other. */
struct report *sample_report(void);

#define EXPECT_TEXT(text, part) cr_expect(strstr(text, part), "no '%s' in:\n%.3000s", part, text)
#define EXPECT_NO_TEXT(text, part) cr_expect(!strstr(text, part), "'%s' in:\n%.3000s", part, text)
