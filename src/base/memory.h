/* Allocation that counts against the budget. Only the thread inside HDF5 may call it. */
#pragma once

#include <stddef.h>

/* These return NULL when the system has no memory. The budget is the caller's to respect. */
void *memory_alloc(size_t size);
void *memory_zalloc(size_t size);
char *memory_strdup(const char *text);
void memory_free(void *block);

/* Counts memory that is held elsewhere on the connector's behalf. */
void memory_charge(size_t size);
void memory_refund(size_t size);

size_t memory_used(void);
size_t memory_peak(void);
