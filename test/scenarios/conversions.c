/* Conversion functions that the program registers. */
#include "support.h"

#include <string.h>

SUITE(conversions, with_file);

static long calls_without_data;

/* The memory type holds a pointer to the value. */
static herr_t follow(hid_t from, hid_t to, H5T_cdata_t *data, size_t count, size_t stride,
                     size_t background_stride, void *buffer, void *background, hid_t dxpl)
{
    (void)from, (void)to, (void)background_stride, (void)background, (void)dxpl;
    for (size_t i = 0; data->command == H5T_CONV_CONV && i < count; i++) {
        const long *pointer;
        char *element = (char *)buffer + i * (stride ? stride : sizeof pointer);
        memcpy(&pointer, element, sizeof pointer);
        calls_without_data += !pointer;
        memcpy(element, pointer ? pointer : &(long){0}, sizeof *pointer);
    }
    return 0;
}

/* Adds unsigned values to what the file holds. */
static herr_t add(hid_t from, hid_t to, H5T_cdata_t *data, size_t count, size_t stride,
                  size_t background_stride, void *buffer, void *background, hid_t dxpl)
{
    (void)from, (void)to, (void)dxpl;
    data->need_bkg = H5T_BKG_YES;
    for (size_t i = 0; data->command == H5T_CONV_CONV && i < count; i++)
        *(int *)((char *)buffer + i * (stride ? stride : sizeof(int))) += *(
            int *)((char *)background + i * (background_stride ? background_stride : sizeof(int)));
    return 0;
}

static hid_t same(hid_t type)
{
    return type;
}

static hid_t in_compound(hid_t type)
{
    hid_t compound = MUST(H5Tcreate(H5T_COMPOUND, H5Tget_size(type)));
    MUST(H5Tinsert(compound, "member", 0, type));
    return compound;
}

static hid_t in_array(hid_t type)
{
    return MUST(H5Tarray_create2(type, 1, DIMS(1)));
}

static hid_t in_both(hid_t type)
{
    return in_compound(in_array(type));
}

Test(conversions, one_that_follows_pointers_sees_only_the_programs)
{
    hid_t (*const wrappers[])(hid_t) = {same, in_compound, in_array, in_both};
    hid_t pointer = MUST(H5Tcreate(H5T_OPAQUE, sizeof(void *)));
    MUST(H5Tset_tag(pointer, "pointer"));
    MUST(H5Tregister(H5T_PERS_HARD, "follow", pointer, H5T_NATIVE_LONG, follow));
    for (int i = 0; i < 4; i++) {
        hid_t stored = wrappers[i](H5T_NATIVE_LONG), given = wrappers[i](pointer);
        hid_t id = create_dataset(file, (char[]){(char)('a' + i), 0}, stored, 1, DIMS(PIECES),
                                  H5P_DEFAULT);
        for (long at = 0; at < PIECES; at++)
            MUST(write_box(id, given, DIMS(at), DIMS(1), H5P_DEFAULT, &(long *){&at}));
        long *values = read_all(id, stored);
        EQUAL(values[7], 7);
        EQUAL(values[PIECES - 1], PIECES - 1);
        free(values);
    }
    EQUAL(calls_without_data, 0);
    COUNTER(file, "forwards.type", >=, 4 * (PIECES - 1));
}

static void write_ones(hid_t id, hid_t type)
{
    for (hsize_t at = 0; at < PIECES; at++)
        MUST(write_box(id, type, DIMS(at), DIMS(1), H5P_DEFAULT, &(unsigned){1}));
}

/* `given` is some type of unsigned int. */
static void register_between_writes(H5T_pers_t kind, hid_t given, hid_t (*wrap)(hid_t))
{
    hid_t stored = wrap(H5T_NATIVE_INT), memory = wrap(given);
    hid_t id = create_dataset(file, "a", stored, 1, DIMS(PIECES), H5P_DEFAULT);
    write_ones(id, memory);
    COUNTER(id, "writes_out", <=, 1);
    MUST(H5Tregister(kind, "add", given, H5T_NATIVE_INT, add));
    write_ones(id, memory);
    MUST(H5Tunregister(kind, "add", H5I_INVALID_HID, H5I_INVALID_HID, add));
    int *values = read_all(id, stored);
    EQUAL(values[0], 2);
    EQUAL(values[PIECES - 1], 2);
    free(values);
}

Test(conversions, one_that_needs_the_files_values_may_come_between_writes)
{
    register_between_writes(H5T_PERS_HARD, H5T_NATIVE_UINT, same);
}

Test(conversions, also_for_a_member)
{
    register_between_writes(H5T_PERS_HARD, H5T_NATIVE_UINT, in_compound);
}

Test(conversions, also_for_a_whole_class)
{
    hid_t narrower = MUST(H5Tcopy(H5T_NATIVE_UINT));
    MUST(H5Tset_precision(narrower, 24));
    register_between_writes(H5T_PERS_SOFT, narrower, same);
}
