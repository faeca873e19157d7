/* Choosing the connector, and proving that it is at work. */
#pragma once

#include <hdf5.h>
#include <stdbool.h>
#include <stdint.h>

/* The connector with these options, or native for NULL. Negative on failure. */
hid_t access_list_for(const char *options);

/* Gives the identifier back. Ends the test unless the expected connector serves it. */
hid_t proven(hid_t object, bool coalesced);

/* Ends the test unless the connector serves the object. */
uint64_t counter(hid_t object, const char *name);
