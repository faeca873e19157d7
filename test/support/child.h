/* Forked children. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* The child ends with exit(0) when `body` returns, and dies with its parent. */
pid_t child_start(void (*body)(const void *), const void *argument);
/* Its exit code, or 128 plus the signal. */
int child_wait(pid_t child);
int in_child(void (*body)(const void *), const void *argument);
/* Zeroed memory that later children share. */
void *shared_memory(size_t size);
