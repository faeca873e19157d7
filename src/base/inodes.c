#include "base/inodes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* A plain stat would make every rank ask a parallel file system's servers for the size. */
static uint64_t inode_of(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &status) == 0 ? status.stx_ino : 0;
}

struct inodes inodes_of(const char *name)
{
    const char *colon = strchr(name, ':');
    return (struct inodes){inode_of(name), colon ? inode_of(colon + 1) : 0};
}

static bool has(struct inodes inodes, uint64_t inode)
{
    return inode && (inodes.whole == inode || inodes.after_prefix == inode);
}

bool inodes_match(struct inodes a, struct inodes b)
{
    return has(a, b.whole) || has(a, b.after_prefix);
}
