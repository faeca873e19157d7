#include "base/text.h"
#include "report/report.h"

#include <inttypes.h>
#include <string.h>

#define JSON_START "{\"connector\":\"coalesce\","
#define STAMP_FORMAT(number)                                                                       \
    "\"writer\":{\"pid\":%" number ",\"loaded_ns\":%" number ",\"written_ns\":%" number "},"

/* JSON cannot hold a byte that is not UTF-8, so such a byte becomes the four characters \xNN. */
static void write_string(const char *text, FILE *out)
{
    fputc('"', out);
    while (*text) {
        uint32_t code;
        size_t length = text_decode(text, &code);
        if (length == 0)
            fprintf(out, "\\\\x%02x", (unsigned char)*text);
        else if (code < 0x20 || (code >= 0x7f && code < 0xa0))
            fprintf(out, "\\u%04x", code);
        else
            fprintf(out, code == '"' || code == '\\' ? "\\%.*s" : "%.*s", (int)length, text);
        text += length ? length : 1;
    }
    fputc('"', out);
}

static void write_group(const struct counters *counters, const char *group, FILE *out)
{
    bool seconds = strcmp(group, "seconds") == 0, reasons = *group && !seconds;
    const char *comma = "";
    for (unsigned field = 0; field < COUNTER_FIELDS; field++) {
        uint64_t value = counters->fields[field];
        if ((reasons && value == 0) || strcmp(counter_fields[field].group, group) != 0)
            continue;
        fprintf(out, "%s\"%s\":%" PRIu64, comma, counter_fields[field].name,
                seconds ? value / 1000000000 : value);
        if (seconds)
            fprintf(out, ".%09" PRIu64, value % 1000000000);
        comma = ",";
    }
}

static void write_counters(const struct counters *counters, FILE *out)
{
    static const char *const groups[] = {"seconds", "drains", "forwards"};
    write_group(counters, "", out);
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        fprintf(out, ",\"%s\":{", groups[i]);
        write_group(counters, groups[i], out);
        fputc('}', out);
    }
}

static void open_row(const struct report_row *row, const char *indent, FILE *out)
{
    fprintf(out, "%s\n%s{\"name\":", row == row->parent->first_child ? "" : ",", indent);
    write_string(row->name, out);
    fputc(',', out);
    write_counters(&row->counters, out);
}

void report_write_stamped_json(const struct report *report, const struct report_stamp *stamp,
                               FILE *out)
{
    fputs(JSON_START, out);
    if (stamp)
        fprintf(out, STAMP_FORMAT(PRIu64), stamp->pid, stamp->loaded, stamp->written);
    fprintf(out,
            "\"version\":\"" COALESCE_VERSION "\",\"ranks\":%" PRIu64 ",\"budget\":%" PRIu64
            ",\"peak_memory\":%" PRIu64 ",\n\"totals\":{",
            report->ranks, report->budget, report->peak_memory);
    write_counters(&report->totals.counters, out);
    fputs("},\n\"files\":[", out);
    for (const struct report_row *file = report->totals.first_child; file;
         file = file->next_sibling) {
        open_row(file, " ", out);
        fputs(",\"datasets\":[", out);
        for (const struct report_row *row = file->first_child; row; row = row->next_sibling) {
            open_row(row, "  ", out);
            fputc('}', out);
        }
        fputs("]}", out);
    }
    fputs("]}\n", out);
}

void report_write_json(const struct report *report, FILE *out)
{
    report_write_stamped_json(report, NULL, out);
}

bool report_read_stamp(const char *head, struct report_stamp *stamp)
{
    /* NOLINTNEXTLINE(cert-err34-c): a number out of range only makes the report someone else's. */
    return sscanf(head, JSON_START STAMP_FORMAT(SCNu64), &stamp->pid, &stamp->loaded,
                  &stamp->written) == 3;
}
