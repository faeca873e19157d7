#pragma once

#include <stdbool.h>

/* Whether any entry of HDF5's error stack contains the text. */
bool error_mentions(const char *text);
