#include "samples.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_LINE = 128
};

unsigned sample_element_size(enum sample kind)
{
    static const unsigned sizes[SAMPLE_COUNT] = {8, 4, 4, 2, 4, 8, 1, 1};
    return sizes[kind];
}

static double temperature(size_t i, unsigned short *state)
{
    size_t row = i / 360, column = i % 360;
    return 280 + 20 * sin((double)row / 57) + 5 * cos((double)column / 19) + erand48(state) / 10;
}

static unsigned poisson(double mean, unsigned short *state)
{
    unsigned count = 0;
    double product = erand48(state), floor = exp(-mean);
    for (; product > floor; count++)
        product *= erand48(state);
    return count;
}

static void write_log(char *text, size_t bytes, unsigned short *state)
{
    static const char *const words[] = {"solver",   "converged", "after", "restart",  "mesh",
                                        "boundary", "residual",  "the",   "detector", "calibrated",
                                        "warning",  "energy",    "of",    "step",     "rejected"};
    for (size_t at = 0, line = 0; at < bytes; line++) {
        at += (size_t)sprintf(text + at, "%06zu %.4f", line, erand48(state));
        for (long n = 3 + nrand48(state) % 6; n > 0; n--)
            at += (size_t)sprintf(text + at, " %s", words[nrand48(state) % 15]);
        text[at++] = '\n';
    }
}

unsigned char *sample_make(enum sample kind, size_t bytes, unsigned seed)
{
    unsigned short state[3] = {0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)};
    void *data = malloc(bytes + LONGEST_LINE);
    if (kind == SAMPLE_TEXT) {
        write_log(data, bytes, state);
        return data;
    }
    int64_t offset = 0;
    for (size_t i = 0; i <= bytes / sample_element_size(kind); i++) {
        if (kind == SAMPLE_FIELD_F64)
            ((double *)data)[i] = temperature(i, state);
        else if (kind == SAMPLE_FIELD_F32)
            ((float *)data)[i] = (float)temperature(i, state);
        else if (kind == SAMPLE_ROUNDED_F32)
            ((float *)data)[i] = (float)(round(temperature(i, state) * 10) / 10);
        else if (kind == SAMPLE_COUNTS_U16)
            ((uint16_t *)data)[i] = (uint16_t)(100 + poisson(6, state));
        else if (kind == SAMPLE_SPARSE_I32)
            ((int32_t *)data)[i] = (int32_t)poisson(0.1, state);
        else if (kind == SAMPLE_OFFSETS_I64)
            ((int64_t *)data)[i] = offset += 80 + nrand48(state) % 40;
        else
            ((unsigned char *)data)[i] = (unsigned char)(nrand48(state) >> 8);
    }
    return data;
}
