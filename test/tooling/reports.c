#include "reports.h"

#include <stdlib.h>

const char *printed(const struct report *report, void (*write)(const struct report *, FILE *))
{
    static char *text;
    static size_t size;
    free(text);
    FILE *out = open_memstream(&text, &size);
    write(report, out);
    fclose(out);
    return text;
}

struct counters writes(uint64_t in, uint64_t out)
{
    return (struct counters){.count = {[COUNT_WRITES_IN] = in, [COUNT_WRITES_OUT] = out}};
}

struct report *sample_report(void)
{
    static const char *const rows[][2] = {
        {"a.h5", "/x"}, {"b.h5", "/x"}, {"a.h5", "/é\"\n"}, {"a.h5", NULL}};
    struct report *report = report_new();
    for (unsigned row = 0; row < 4; row++) {
        struct counters counters = {0};
        for (unsigned field = 0; field < COUNTER_FIELDS; field++)
            counters.fields[field] = 123456789ULL * (1 + row * COUNTER_FIELDS + field);
        report_add(report, rows[row][0], rows[row][1], &counters);
    }
    report_note(report, 1 << 28, 12345, 4);
    return report;
}
