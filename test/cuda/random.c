/* Seeded transfers with device memory, against the same ones with host memory on native HDF5. */
#include "support.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

TestSuite(random, .init = gpu_start);

enum {
    MAX_RANK = 3,
    DATASETS = 3,
    STEPS = 10,
    ELEMENT_BYTES = 24
};

static unsigned short state[3];

static hsize_t below(hsize_t limit)
{
    return (hsize_t)nrand48(state) % limit;
}

struct twin {
    hid_t ours, native;
    bool compound;
};

static hid_t record_type(bool whole)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, whole ? 16 : ELEMENT_BYTES);
    H5Tinsert(type, "a", whole ? 0 : 12, H5T_NATIVE_INT);
    H5Tinsert(type, whole ? "b" : "not in the file", whole ? 8 : 0, H5T_NATIVE_DOUBLE);
    return type;
}

static struct twin create_twin(hid_t ours, hid_t native)
{
    static const hsize_t longest[] = {0, 30000, 170, 30};
    hsize_t dims[MAX_RANK], chunk[MAX_RANK];
    int rank = 1 + (int)below(MAX_RANK), level = (int)below(2);
    for (int i = 0; i < rank; i++) {
        dims[i] = 1 + below(longest[rank]);
        chunk[i] = dims[i] - below(dims[i] * 7 / 8 + 1) * (dims[i] > 1);
    }
    const hsize_t *layout = below(3) ? chunk : NULL;
    bool compound = below(3) == 0;
    hid_t type = compound ? record_type(true) : H5Tcopy(below(2) ? H5T_STD_I32BE : H5T_NATIVE_INT);
    struct twin twin = {create_dataset(ours, type, rank, dims, layout, level),
                        create_dataset(native, type, rank, dims, layout, level), compound};
    H5Tclose(type);
    return twin;
}

/* The last `margin` elements of each dimension stay free for an offset. */
static void add_hyperslab(hid_t space, H5S_seloper_t op, hsize_t margin)
{
    hsize_t dims[MAX_RANK], start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    for (int i = H5Sget_simple_extent_dims(space, dims, NULL); i-- > 0;) {
        hsize_t room = dims[i] > margin ? dims[i] - margin : 1;
        start[i] = below(room / 3 + 1);
        room -= start[i];
        block[i] = below(2) ? room - below(room / 2 + 1) * (room > 1) : 1 + below(3) % room;
        stride[i] = block[i] + below(3);
        count[i] = 1 + (room - block[i]) / stride[i];
    }
    MUST(H5Sselect_hyperslab(space, op, start, stride, count, block));
}

/* Distinct points, in no order: 30011 is a prime above every extent. */
static void select_points(hid_t space, hsize_t count)
{
    hsize_t dims[MAX_RANK], total = (hsize_t)H5Sget_simple_extent_npoints(space);
    hsize_t rank = (hsize_t)H5Sget_simple_extent_dims(space, dims, NULL);
    hsize_t *coordinates = malloc(count * rank * sizeof *coordinates), first = below(total);
    for (hsize_t n = 0; n < count; n++)
        for (hsize_t i = rank, index = (first + n * 30011) % total; i-- > 0; index /= dims[i])
            coordinates[n * rank + i] = index % dims[i];
    MUST(H5Sselect_elements(space, H5S_SELECT_SET, count, coordinates));
    free(coordinates);
}

static void select_in_file(hid_t space)
{
    hsize_t dims[MAX_RANK];
    hssize_t offset[MAX_RANK];
    switch (below(8)) {
    case 0:
        break;
    case 1:
        H5Sselect_none(space);
        break;
    case 2:
        select_points(space, 1 + below((hsize_t)H5Sget_simple_extent_npoints(space)) / 4);
        break;
    case 3:
        add_hyperslab(space, H5S_SELECT_SET, 0);
        add_hyperslab(space, H5S_SELECT_OR, 0);
        break;
    case 4:
        add_hyperslab(space, H5S_SELECT_SET, 2);
        for (int i = H5Sget_simple_extent_dims(space, dims, NULL); i-- > 0;)
            offset[i] = dims[i] > 2 ? 2 : 0;
        H5Soffset_simple(space, offset);
        break;
    default:
        add_hyperslab(space, H5S_SELECT_SET, 0);
    }
}

/* Selects the same elements twice, and returns how many the buffer must hold. Only device memory
 * gets a selection offset: on a 1-D chunked dataset, native applies one twice. */
static hsize_t select_in_memory(hid_t file_space, bool on_device, hid_t *ours, hid_t *native)
{
    hsize_t count = (hsize_t)H5Sget_select_npoints(file_space), stride = 1 + below(3);
    hsize_t choice = count ? below(5) : 0, extent = 5 + count * stride;
    if (choice < 2) {
        *ours = choice && on_device ? H5Scopy(file_space) : H5S_ALL;
        *native = H5S_ALL;
        return (hsize_t)H5Sget_simple_extent_npoints(file_space);
    }
    *native = select_1d(extent, 5, stride, count);
    if (choice == 2 && extent % 30011)
        select_points(*native, count);
    bool shifted = choice == 3 && on_device;
    *ours = shifted ? select_1d(extent, 2, stride, count) : H5Scopy(*native);
    if (shifted)
        H5Soffset_simple(*ours, &(hssize_t){3});
    return extent;
}

struct call {
    hid_t ours[DATASETS], native[DATASETS], types[DATASETS];
    hid_t our_memory[DATASETS], native_memory[DATASETS], file[DATASETS];
    void *host[DATASETS], *given[DATASETS];
    size_t bytes[DATASETS];
    bool on_device[DATASETS];
};

static void prepare_entry(struct call *call, size_t i, struct twin twin)
{
    call->ours[i] = twin.ours;
    call->native[i] = twin.native;
    call->types[i] = twin.compound ? record_type(below(2))
                                   : H5Tcopy(below(2) ? H5T_NATIVE_INT : H5T_NATIVE_SHORT);
    call->file[i] = H5Dget_space(twin.native);
    select_in_file(call->file[i]);
    call->on_device[i] = below(4);
    hsize_t extent = select_in_memory(call->file[i], call->on_device[i], &call->our_memory[i],
                                      &call->native_memory[i]);
    if (H5Sget_select_type(call->file[i]) == H5S_SEL_ALL && below(2)) {
        H5Sclose(call->file[i]);
        call->file[i] = H5S_ALL;
    }
    unsigned seed = (unsigned)below(1000);
    call->bytes[i] = extent * H5Tget_size(call->types[i]);
    call->host[i] = pattern(call->bytes[i], seed);
    call->given[i] = call->on_device[i] ? gpu_upload(call->host[i], call->bytes[i])
                                        : pattern(call->bytes[i], seed);
}

/* Returns whether our buffer ended as native's did. */
static bool finish_entry(struct call *call, size_t i)
{
    bool equal = call->on_device[i] ? device_equals(call->given[i], call->host[i], call->bytes[i])
                                    : memcmp(call->given[i], call->host[i], call->bytes[i]) == 0;
    (call->on_device[i] ? gpu_free : free)(call->given[i]);
    free(call->host[i]);
    H5Tclose(call->types[i]);
    const hid_t spaces[] = {call->our_memory[i], call->native_memory[i], call->file[i]};
    for (size_t n = 0; n < 3; n++)
        if (spaces[n] != H5S_ALL)
            H5Sclose(spaces[n]);
    return equal;
}

static herr_t transfer(struct call *call, size_t first, size_t count, bool write, bool ours)
{
    hid_t *datasets = (ours ? call->ours : call->native) + first, *types = call->types + first;
    hid_t *memory = (ours ? call->our_memory : call->native_memory) + first,
          *file = call->file + first;
    void **buffers = (ours ? call->given : call->host) + first;
    return write ? H5Dwrite_multi(count, datasets, types, memory, file, H5P_DEFAULT,
                                  (const void **)buffers)
                 : H5Dread_multi(count, datasets, types, memory, file, H5P_DEFAULT, buffers);
}

static bool step_agrees(const struct twin *twins, bool write)
{
    struct call call;
    size_t count = 1 + below(DATASETS), first = below(DATASETS);
    for (size_t i = 0; i < count; i++)
        prepare_entry(&call, i, twins[(first + i) % DATASETS]);
    bool agrees = transfer(&call, 0, count, write, true) >= 0;
    for (size_t i = 0; i < count; i++) {
        REQUIRE(transfer(&call, i, 1, write, false) >= 0);
        agrees &= finish_entry(&call, i);
    }
    return agrees;
}

static bool contents_agree(struct twin twin)
{
    hid_t type = twin.compound ? record_type(true) : H5Tcopy(H5T_NATIVE_INT);
    hid_t space = H5Dget_space(twin.native);
    size_t count = (size_t)H5Sget_simple_extent_npoints(space), size = H5Tget_size(type);
    char *ours = calloc(count, size), *native = calloc(count, size);
    bool agree = H5Dread(twin.ours, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, ours) >= 0 &&
                 H5Dread(twin.native, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, native) >= 0 &&
                 memcmp(ours, native, count * size) == 0;
    free(ours);
    free(native);
    H5Sclose(space);
    H5Tclose(type);
    return agree;
}

static void run_seeds(const char *options, uint64_t budget)
{
    const char *wanted = getenv("GPU_TEST_SEEDS");
    for (unsigned long seed = wanted ? strtoul(wanted, NULL, 10) : 25; seed > 0; seed--) {
        memcpy(state, (unsigned short[]){1, (unsigned short)(budget >> 16), (unsigned short)seed},
               sizeof state);
        hid_t ours = scratch_file(options), native = scratch_file(NULL);
        struct twin twins[DATASETS];
        for (size_t i = 0; i < DATASETS; i++)
            twins[i] = create_twin(ours, native);
        for (int step = 0; step < STEPS; step++)
            cr_assert(step_agrees(twins, below(3)), "%s, seed %lu, step %d", options, seed, step);
        for (size_t i = 0; i < DATASETS; i++) {
            cr_assert(contents_agree(twins[i]), "%s, seed %lu, dataset %zu", options, seed, i);
            H5Dclose(twins[i].ours);
            H5Dclose(twins[i].native);
        }
        cr_assert_leq(counter(ours, "peak_memory"), budget, "%s, seed %lu", options, seed);
        cr_assert_geq(H5Fclose(ours), 0);
        H5Fclose(native);
    }
}

Test(random, whole_transfers_equal_native)
{
    run_seeds("budget=256MiB", 256 << 20);
}

Test(random, transfers_in_pieces_equal_native)
{
    run_seeds("budget=64KiB", 64 << 10);
}
