/* The entry point of both the seeded test and libFuzzer. To run the latter:
 *   CC=clang meson setup build-fuzz -Db_sanitize=address,undefined -Db_lundef=false \
 *       -Dc_args=-fsanitize=fuzzer-no-link -Dhdf5_root=DIR
 *   ninja -C build-fuzz test/tooling/fuzz && build-fuzz/test/tooling/fuzz */
#include "fuzz_target.h"

#include "cli/read_report.h"
#include "report/options.h"
#include "reports.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void require(bool kept, const char *promise, const char *text)
{
    if (kept)
        return;
    fprintf(stderr, "broken: %s\n%s\n", promise, text);
    abort();
}

static void require_printable(const char *text)
{
    for (const char *at = text; *at; at++)
        require((unsigned char)*at >= ' ' || *at == '\n', "no control characters", text);
}

static void try_options(const char *text)
{
    static struct options options, again;
    char error[OPTIONS_ERROR_MAX];
    if (!options_parse(&options, text, error)) {
        require(strstr(error, "under_info)"), "an error lists the options", error);
        require_printable(error);
        return;
    }
    char *formatted = options_format(&options);
    require(options_parse(&again, formatted, error) &&
                memcmp((char *)&options, (char *)&again, sizeof again) == 0,
            "formatted options parse back", text);
    free(formatted);
}

static void try_reports(const uint8_t *data, size_t size)
{
    struct report *report = report_new();
    char error[READ_REPORT_ERROR_MAX];
    FILE *in = fmemopen((void *)data, size, "r");
    if (!read_report(report, in, error)) {
        require_printable(error);
        report_add_packed(report, data, size);
    }
    fclose(in);
    require_printable(printed(report, report_write_summary));
    const char *text = printed(report, report_write_json);
    json_t *root = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    require(root, "the report is valid JSON", text);
    json_decref(root);
    report_free(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    try_options(text);
    free(text);
    try_reports(data, size);
    return 0;
}
