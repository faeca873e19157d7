/* Which file on disk a name leads to, however it is spelt. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Inode numbers, or 0. Two mounts of one file system differ in their device, so that is left out:
 * taking two files for one costs only speed. */
struct inodes {
    uint64_t whole, after_prefix; /* MPI-IO takes a name such as ufs:data.h5 */
};

struct inodes inodes_of(const char *name);

/* 0 if the name leads to no file. */
static inline uint64_t inodes_key(struct inodes inodes)
{
    return inodes.whole ? inodes.whole : inodes.after_prefix;
}

bool inodes_match(struct inodes a, struct inodes b);
