/* Named scenarios. Each group ends with an entry that has no name. */
#pragma once

#include "sheet.h"

#define LAYOUT(layout) (1U << (layout))
#define EVERY_SHAPE (LAYOUT(CONTIGUOUS) | LAYOUT(CHUNKED) | LAYOUT(COMPRESSED))
#define UNFILTERED (LAYOUT(CONTIGUOUS) | LAYOUT(CHUNKED))
#define RESIZABLE (LAYOUT(CHUNKED) | LAYOUT(COMPRESSED))
#define ONCE 0U

struct scenario {
    const char *name;
    void (*run)(const struct shape *shape);
    unsigned layouts; /* it runs for every shape with one of these */
};

/* clang-format off */
#define SCENARIO(function, layouts) {#function, function, layouts}
/* clang-format on */

extern const struct scenario budget_scenarios[], memory_scenarios[], read_scenarios[],
    write_scenarios[], object_scenarios[], file_scenarios[], transfer_scenarios[], byte_scenarios[],
    route_scenarios[], lone_scenarios[], mode_scenarios[], error_scenarios[];
