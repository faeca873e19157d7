#include "log/box.h"

const uint64_t no_offset[MAX_RANK];

void coordinates_of(unsigned rank, const uint64_t *dims, uint64_t index, uint64_t *at)
{
    for (unsigned d = rank; d-- > 1;) {
        at[d] = index % dims[d];
        index /= dims[d];
    }
    at[0] = index;
}

uint64_t run_length(unsigned rank, const uint64_t *dims, const uint64_t *count)
{
    uint64_t length = 1;
    for (unsigned d = rank; d-- > 0;) {
        length *= count[d];
        if (count[d] != dims[d])
            break;
    }
    return length;
}

uint64_t box_of_range(unsigned rank, const uint64_t *dims, uint64_t index, uint64_t length,
                      struct box *box)
{
    coordinates_of(rank, dims, index, box->start);
    uint64_t elements = 1;
    bool whole = true;
    for (unsigned d = rank; d-- > 0;) {
        box->count[d] = whole ? min_u64(dims[d] - box->start[d], length / elements) : 1;
        elements *= box->count[d];
        whole = whole && box->count[d] == dims[d];
    }
    return elements;
}

void slab_of(unsigned rank, const uint64_t *whole, uint64_t elements, uint64_t *slab)
{
    for (unsigned d = rank; d-- > 0;) {
        slab[d] = max_u64(1, min_u64(whole[d], elements));
        elements = slab[d] < whole[d] ? 1 : elements / slab[d];
    }
}
