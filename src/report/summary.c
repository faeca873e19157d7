/* The report as a short table: the busiest files, and the busiest datasets of each. */
#include "base/text.h"
#include "report/report.h"

enum {
    FILES_SHOWN = 4,
    DATASETS_SHOWN = 5,
    NAME_COLUMNS = 30
};

static uint64_t total_time(const struct counters *counters)
{
    uint64_t nanoseconds = 0;
    for (int phase = 0; phase < PHASES; phase++)
        nanoseconds += counters->nanoseconds[phase];
    return nanoseconds;
}

static void write_line(FILE *out, int indent, const char *name, const struct counters *counters)
{
    struct label label = text_printable(name, (unsigned)(NAME_COLUMNS - indent));
    int width = NAME_COLUMNS - indent;
    for (const char *byte = label.text; *byte; byte++)
        width += (*byte & 0xc0) == 0x80;
    fprintf(out, "%*s%-*s %10s %8s %10s %8s %8s %8s\n", indent, "", width, label.text,
            text_count(counters->count[COUNT_WRITES_IN]).text,
            text_count(counters_batches(counters)).text,
            text_count(counters->count[COUNT_WRITES_OUT]).text,
            text_size(counters->count[COUNT_BYTES_IN]).text,
            text_seconds(total_time(counters)).text, text_size(counters->peak_memory).text);
}

/* The children that took the most writes, in order, and the sum of the others. */
struct ranking {
    const struct report_row *top[DATASETS_SHOWN + 1];
    size_t shown, hidden;
    struct counters rest;
};

static struct ranking rank_children(const struct report_row *parent, size_t limit)
{
    struct ranking ranking = {0};
    for (const struct report_row *row = parent->first_child; row; row = row->next_sibling) {
        uint64_t writes = row->counters.count[COUNT_WRITES_IN];
        if (writes == 0)
            continue;
        size_t place = ranking.shown++;
        for (; place > 0 && ranking.top[place - 1]->counters.count[COUNT_WRITES_IN] < writes;
             place--)
            ranking.top[place] = ranking.top[place - 1];
        ranking.top[place] = row;
        if (ranking.shown > limit) {
            counters_merge(&ranking.rest, &ranking.top[--ranking.shown]->counters);
            ranking.hidden++;
        }
    }
    return ranking;
}

static void write_rest(FILE *out, int indent, const struct ranking *ranking, const char *noun)
{
    if (ranking->hidden == 0)
        return;
    char name[64];
    snprintf(name, sizeof name, "(%.26s more %s%s)", text_count(ranking->hidden).text, noun,
             ranking->hidden == 1 ? "" : "s");
    write_line(out, indent, name, &ranking->rest);
}

static void write_table(const struct report *report, FILE *out)
{
    fprintf(out, "  %-*s %10s %8s %10s %8s %8s %8s\n", NAME_COLUMNS - 2, "file and dataset",
            "writes in", "batches", "writes out", "bytes", "time", "memory");
    struct ranking files = rank_children(&report->totals, FILES_SHOWN);
    for (size_t i = 0; i < files.shown; i++) {
        write_line(out, 2, files.top[i]->name, &files.top[i]->counters);
        struct ranking datasets = rank_children(files.top[i], DATASETS_SHOWN);
        for (size_t j = 0; j < datasets.shown; j++)
            write_line(out, 4, datasets.top[j]->name, &datasets.top[j]->counters);
        write_rest(out, 4, &datasets, "dataset");
    }
    write_rest(out, 2, &files, "file");
}

void report_write_summary(const struct report *report, FILE *out)
{
    const struct counters *totals = &report->totals.counters;
    uint64_t writes = totals->count[COUNT_WRITES_IN],
             chunks = totals->count[COUNT_CHUNKS_COMPRESSED];
    if (writes == 0) {
        fputs("coalesce: loaded, but no dataset was written through it, so it cannot help\n", out);
        return;
    }
    uint64_t batches = counters_batches(totals);
    fprintf(out, "coalesce: %s write%s became %s batch%s (%s", text_count(writes).text,
            writes == 1 ? "" : "s", text_count(batches).text, batches == 1 ? "" : "es",
            text_size(totals->count[COUNT_BYTES_IN]).text);
    if (chunks > 0)
        fprintf(out, ", %s chunk%s compressed", text_count(chunks).text, chunks == 1 ? "" : "s");
    if (report->ranks > 1)
        fprintf(out, ", %s ranks", text_count(report->ranks).text);
    fprintf(out, "); peak memory %s of %s\n", text_size(report->peak_memory).text,
            text_size(report->budget).text);
    write_table(report, out);
    report_write_advice(report, out);
}
