/* Stands between the loaded plugin and the C library's allocators. */
#pragma once

#include "../connectors/trigger.h"

#include <stddef.h>

/* Counts and fails the plugin's requests for heap memory, mappings and threads. */
extern struct trigger heap_trigger;

void plugin_heap_watch(void);

/* Heap blocks and mappings that the plugin has not released. */
size_t plugin_heap_blocks(void);
