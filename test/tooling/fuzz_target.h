#pragma once

#include <stddef.h>
#include <stdint.h>

/* Gives the bytes to every parser, and aborts if one breaks a promise. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
