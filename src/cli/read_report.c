#include "cli/read_report.h"

#include "base/text.h"

#include <err.h>
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

/* Several times the size of a report with every row in use. */
static const off_t REPORT_BYTES_MAX = 512 << 20;

/* These return NULL, or the name of the member that is wrong. A number that is absent is 0. */

static const char *read_number(const json_t *object, const char *name, double scale,
                               uint64_t *value)
{
    const json_t *member = json_object_get(object, name);
    double number = json_number_value(member) * scale;
    if (member && (!json_is_number(member) || number < 0 || number > 0x1p63))
        return name;
    bool exact = json_is_integer(member) && scale == 1;
    *value = exact ? (uint64_t)json_integer_value(member) : (uint64_t)(number + 0.5);
    return NULL;
}

static const char *read_counters(const json_t *object, struct report_row *row)
{
    struct counters counters = {0};
    for (unsigned field = 0; field < COUNTER_FIELDS; field++) {
        const char *group = counter_fields[field].group;
        const json_t *holder = *group ? json_object_get(object, group) : object;
        if (holder && !json_is_object(holder))
            return group;
        uint64_t value = 0;
        const char *wrong = read_number(holder, counter_fields[field].name,
                                        strcmp(group, "seconds") == 0 ? 1e9 : 1, &value);
        if (wrong)
            return wrong;
        counters.fields[field] = value;
    }
    if (row)
        counters_merge(&row->counters, &counters);
    return NULL;
}

static const char *read_children(struct report *report, struct report_row *parent,
                                 const json_t *object, bool files)
{
    const char *list = files ? "files" : "datasets", *wrong = NULL;
    const json_t *children = json_object_get(object, list);
    if (!json_is_array(children))
        return list;
    for (size_t i = 0; i < json_array_size(children) && !wrong; i++) {
        const json_t *child = json_array_get(children, i);
        const char *name = json_string_value(json_object_get(child, "name"));
        if (!name)
            return "name";
        struct report_row *row = report_child(report, parent, name);
        wrong = read_counters(child, row);
        if (!wrong && files)
            wrong = read_children(report, row, child, false);
    }
    return wrong;
}

static const char *read_root(struct report *report, const json_t *root)
{
    const char *connector = json_string_value(json_object_get(root, "connector"));
    if (!connector || strcmp(connector, "coalesce") != 0)
        return "connector";
    const json_t *totals = json_object_get(root, "totals");
    if (!json_is_object(totals))
        return "totals";
    uint64_t budget, peak_memory, ranks;
    if (read_number(root, "budget", 1, &budget))
        return "budget";
    if (read_number(root, "peak_memory", 1, &peak_memory))
        return "peak_memory";
    if (read_number(root, "ranks", 1, &ranks) || ranks > UINT_MAX)
        return "ranks";
    report_note(report, budget, peak_memory, (unsigned)ranks);
    const char *wrong = read_counters(totals, &report->totals);
    return wrong ? wrong : read_children(report, &report->totals, root, true);
}

bool read_report(struct report *report, FILE *in, char error[READ_REPORT_ERROR_MAX])
{
    struct stat status;
    if (fstat(fileno(in), &status) == 0 && status.st_size > REPORT_BYTES_MAX) {
        snprintf(error, READ_REPORT_ERROR_MAX, "not a report: it is larger than 512MiB");
        return false;
    }
    json_error_t syntax;
    json_t *root = json_loadf(in, 0, &syntax);
    if (!root) {
        if (ferror(in))
            snprintf(error, READ_REPORT_ERROR_MAX, "%s", strerror(errno));
        else
            snprintf(error, READ_REPORT_ERROR_MAX, "not a JSON report: line %d: %.200s",
                     syntax.line, text_printable(syntax.text, 160).text);
        return false;
    }
    const char *wrong = read_root(report, root);
    json_decref(root);
    if (wrong)
        snprintf(error, READ_REPORT_ERROR_MAX, "not a coalesce report: \"%s\" is missing or wrong",
                 wrong);
    return !wrong;
}

bool read_report_file(struct report *report, const char *path)
{
    char error[READ_REPORT_ERROR_MAX];
    FILE *in = fopen(path, "r");
    bool valid = in && read_report(report, in, error);
    const char *cause = in ? error : strerror(errno);
    if (!valid)
        warnx("%s: %s", text_printable(path, 200).text, cause);
    if (in)
        fclose(in);
    return valid;
}
