/* Seeded mutations of valid input. The target aborts on a fault. */
#include "fuzz_target.h"
#include "reports.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum {
    INPUT_MAX = 8192
};

static size_t below(size_t limit)
{
    return (size_t)random() % limit;
}

static size_t mutate(uint8_t input[INPUT_MAX], size_t size)
{
    static const char syntax[] = "=;, {}\"'%.-0179\\:[]\n";
    size_t at = below(size), length = 1 + below(size - at < 12 ? size - at : 12);
    switch (below(5)) {
    case 0:
        input[at] = (uint8_t)random();
        return size;
    case 1:
        input[at] = (uint8_t)syntax[below(sizeof syntax - 1)];
        return size;
    case 2:
        memmove(input + at + length, input + at, size - at);
        return size + length;
    case 3:
        memmove(input + at, input + at + length, size - at - length);
        return size > length ? size - length : 1;
    default:
        return at + 1;
    }
}

static void fuzz(const void *valid, size_t valid_size, unsigned rounds)
{
    cr_assert_lt(valid_size, INPUT_MAX - 100);
    for (unsigned seed = 1; seed <= rounds; seed++) {
        uint8_t input[INPUT_MAX];
        size_t size = valid_size;
        memcpy(input, valid, size);
        srandom(seed);
        for (size_t changes = 1 + below(3); changes > 0; changes--)
            size = mutate(input, size);
        /* A block of the exact size lets a sanitizer see a read past the end. */
        uint8_t *exact = memcpy(malloc(size), input, size);
        LLVMFuzzerTestOneInput(exact, size);
        free(exact);
    }
}

Test(fuzz, options)
{
    static const char valid[] = "budget=1.5 GiB,max_age=10ms mpi=off;threads=2;report='a''b %p';"
                                "under_vol=LOG;under_info={x={\"};y=1}";
    fuzz(valid, sizeof valid - 1, 20000);
}

Test(fuzz, packed_rows)
{
    struct report *report = sample_report();
    size_t size;
    void *packed = report_pack(report, &size);
    fuzz(packed, size, 2000);
    free(packed);
    report_free(report);
}

Test(fuzz, json)
{
    struct report *report = sample_report();
    char *text = strdup(printed(report, report_write_json));
    fuzz(text, strlen(text), 2000);
    free(text);
    report_free(report);
}
