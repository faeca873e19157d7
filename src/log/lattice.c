#include "log/lattice.h"

#include "log/bitmap.h"

#include <string.h>

static inline void copy_runs(struct axis axis, size_t width, char *to, const char *from)
{
    for (size_t i = 0; i < axis.count; i++)
        memcpy(to + i * axis.to, from + i * axis.from, width);
}

/* A constant width turns each memcpy into one move. */
static void copy_axis(struct axis axis, size_t width, char *to, const char *from)
{
    if (width == 4)
        copy_runs(axis, 4, to, from);
    else if (width == 8)
        copy_runs(axis, 8, to, from);
    else if (width == 1)
        copy_runs(axis, 1, to, from);
    else if (width == 2)
        copy_runs(axis, 2, to, from);
    else if (width == 16)
        copy_runs(axis, 16, to, from);
    else
        copy_runs(axis, width, to, from);
}

static void copy_axes(const struct lattice *lattice, unsigned rank, char *to, const char *from)
{
    struct axis axis = lattice->axes[rank - 1];
    if (rank == 1)
        copy_axis(axis, lattice->width, to, from);
    else
        for (size_t i = 0; i < axis.count; i++)
            copy_axes(lattice, rank - 1, to + i * axis.to, from + i * axis.from);
}

void lattice_copy(const struct lattice *lattice, void *to, const void *from)
{
    if (lattice->rank == 0)
        memcpy(to, from, lattice->width);
    else
        copy_axes(lattice, lattice->rank, to, from);
}

static void mark_axes(const struct lattice *lattice, unsigned rank, uint64_t *bitmap, size_t first)
{
    struct axis axis = lattice->axes[rank - 1];
    size_t width = lattice->width;
    if (rank == 1)
        for (size_t i = 0; i < axis.count; i++)
            bitmap_set(bitmap, first + i * axis.to, width);
    else
        for (size_t i = 0; i < axis.count; i++)
            mark_axes(lattice, rank - 1, bitmap, first + i * axis.to);
}

void lattice_mark(const struct lattice *lattice, uint64_t *bitmap, size_t first)
{
    if (lattice->rank == 0)
        bitmap_set(bitmap, first, lattice->width);
    else
        mark_axes(lattice, lattice->rank, bitmap, first);
}
