/* Other ways to a sheet than through its own open file. They see only metadata that is flushed. */
#pragma once

#include "sheet.h"

struct route {
    const char *name;
    bool collective; /* every rank takes it, and may write through it */
    /* Returns a dataset that has the sheet's data. It leaves the file to close with it. */
    hid_t (*open)(const struct sheet *sheet);
};

extern const struct route routes[15];

/* A copy of the sheet that is open through the route. It shares the model. */
struct sheet route_take(const struct route *route, const struct sheet *sheet);
