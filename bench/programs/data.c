/* The values that the workloads write, made before the clock starts. */
#include "support.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

/* Chained, so that a leak checker sees the blocks as still in use. */
struct block {
    struct block *next;
    max_align_t data[];
};
static struct block *volatile blocks;

void *allocate(size_t bytes)
{
    struct block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        die("out of memory");
    block->next = blocks;
    blocks = block;
    return block->data;
}

static uint64_t next_random(void)
{
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static double uniform(void)
{
    return (double)(next_random() >> 11) * 0x1p-53;
}

hsize_t random_below(hsize_t bound)
{
    return next_random() % bound;
}

double *noise(hsize_t count)
{
    double *values = allocate(count * sizeof *values);
    for (hsize_t i = 0; i < count; i++)
        values[i] = uniform();
    return values;
}

/* Temperatures on a globe: drifting waves and sensor noise, recorded to 1/256 of a kelvin. */
double *weather(hsize_t frames, hsize_t rows, hsize_t columns)
{
    double *values = allocate(frames * rows * columns * sizeof *values);
    double *wave = allocate(columns * sizeof *wave);
    double *value = values;
    for (hsize_t frame = 0; frame < frames; frame++) {
        for (hsize_t column = 0; column < columns; column++)
            wave[column] = 6 * sin(0.05 * (double)column + 0.13 * (double)frame);
        for (hsize_t row = 0; row < rows; row++) {
            double warmth = sin(M_PI * (double)row / (double)rows);
            for (hsize_t column = 0; column < columns; column++) {
                double kelvin = 245 + (50 + wave[column]) * warmth + 0.2 * uniform();
                *value++ = (double)(long)(kelvin * 256) / 256;
            }
        }
    }
    return values;
}

hsize_t *ascending(hsize_t count)
{
    hsize_t *order = allocate(count * sizeof *order);
    for (hsize_t i = 0; i < count; i++)
        order[i] = i;
    return order;
}

hsize_t *permutation(hsize_t count)
{
    hsize_t *order = ascending(count);
    for (hsize_t i = 1; i < count; i++) {
        hsize_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}
