#include "types.h"

#include "random.h"
#include "trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    POOL_ELEMENTS = 1 << 14
};

struct field {
    const char *name;
    size_t offset;
    hid_t type;
};

struct labelled {
    char *text;
    int64_t number;
};

static struct type types[40];
static size_t type_count;

bool is_flat(const struct type *type)
{
    return type->family < SEQUENCE;
}

/* One half compresses and the other does not. Numbers are finite, and some overflow small types. */
static void fill_pool(struct type *type)
{
    type->pool = malloc((size_t)POOL_ELEMENTS * LARGEST_ELEMENT);
    if (type->family == NUMBER) {
        double *numbers = (double *)type->pool;
        for (int i = 0; i < POOL_ELEMENTS; i++)
            numbers[i] =
                i < POOL_ELEMENTS / 2 ? 1 + i % 397 * 0.25 : (int32_t)random_bits() / 977.0;
        H5Tconvert(H5T_NATIVE_DOUBLE, type->id, POOL_ELEMENTS, numbers, NULL, H5P_DEFAULT);
        return;
    }
    size_t bytes = POOL_ELEMENTS * type->size;
    /* Native's conversion reads out of bounds on values that an enumeration does not name. */
    size_t wild = type->family == ENUMERATION ? bytes : bytes / 2;
    for (size_t i = 0; i < bytes; i++)
        type->pool[i] = i < wild ? below(3) * (i % type->size % 4 == 0) : random_bits();
}

static struct type *add(const char *name, enum family family, hid_t id)
{
    struct type *type = &types[type_count++];
    *type = (struct type){.name = name, .family = family, .id = id, .size = H5Tget_size(id)};
    if (is_flat(type))
        fill_pool(type);
    return type;
}

static struct type *add_record(const char *name, enum family family, size_t size,
                               const struct field *fields)
{
    struct type *type = add(name, family, H5Tcreate(H5T_COMPOUND, size));
    for (; fields->name; fields++) {
        H5Tinsert(type->id, fields->name, fields->offset, fields->type);
        memset(type->significant + fields->offset, 0xff, H5Tget_size(fields->type));
    }
    type->padded = memchr(type->significant, 0, size) != NULL;
    return type;
}
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})

static hid_t string(size_t size, H5T_str_t padding)
{
    hid_t id = H5Tcopy(H5T_C_S1);
    H5Tset_size(id, size);
    H5Tset_strpad(id, padding);
    return id;
}

static hid_t enumeration(hid_t base, int first)
{
    static const char *const names[] = {"red", "green", "blue"};
    hid_t id = H5Tenum_create(base);
    for (int i = 0; i < 3; i++) {
        int value = (first + i) % 3;
        H5Tconvert(H5T_NATIVE_INT, base, 1, &value, NULL, H5P_DEFAULT);
        H5Tenum_insert(id, names[i], &value);
    }
    return id;
}

static void add_records(void)
{
    hid_t a = H5T_NATIVE_INT32, b = H5T_NATIVE_DOUBLE, c = H5T_NATIVE_INT16;
    add_record("{a,b,c} padded", RECORD, 24, FIELDS({"a", 0, a}, {"b", 8, b}, {"c", 16, c}));
    add_record("{a,b,c} packed", RECORD, 14, FIELDS({"a", 0, a}, {"b", 4, b}, {"c", 12, c}));
    add_record("{c,b,a}", RECORD, 14, FIELDS({"c", 0, c}, {"b", 2, b}, {"a", 10, a}));
    add_record("{a,b,c} big-endian", RECORD, 20,
               FIELDS({"a", 0, H5T_STD_I64BE}, {"b", 8, H5T_IEEE_F64BE}, {"c", 16, H5T_STD_I32BE}));
    add_record("{a}", RECORD, 4, FIELDS({"a", 0, a}))->partial = true;
    add_record("{b}", RECORD, 8, FIELDS({"b", 0, b}))->partial = true;
    add_record("{c} padded", RECORD, 6, FIELDS({"c", 2, c}))->partial = true;
    add_record("{a,b}", RECORD, 12, FIELDS({"a", 0, a}, {"b", 4, b}))->partial = true;
    add_record("{c,other}", RECORD, 10, FIELDS({"c", 0, c}, {"other", 2, b}))->partial = true;
    add_record("{text,number}", RECORD_WITH_TEXT, sizeof(struct labelled),
               FIELDS({"text", 0, string(H5T_VARIABLE, H5T_STR_NULLTERM)},
                      {"number", offsetof(struct labelled, number), H5T_NATIVE_INT64}));
}

void types_create(void)
{
    reseed(0);
    add("u8", NUMBER, H5T_NATIVE_UINT8);
    add("i16be", NUMBER, H5T_STD_I16BE);
    add("i32", NUMBER, H5T_NATIVE_INT32);
    add("u32be", NUMBER, H5T_STD_U32BE);
    add("i64", NUMBER, H5T_NATIVE_INT64);
    add("f32", NUMBER, H5T_NATIVE_FLOAT);
    add("f64", NUMBER, H5T_NATIVE_DOUBLE);
    add("f64be", NUMBER, H5T_IEEE_F64BE);
    hid_t narrow = H5Tcopy(H5T_NATIVE_INT32);
    H5Tset_precision(narrow, 19);
    add("i19", NUMBER, narrow);
    add("enum8", ENUMERATION, enumeration(H5T_NATIVE_UINT8, 0));
    add("enum32", ENUMERATION, enumeration(H5T_NATIVE_INT32, 1));
    add("char[7]", STRING, string(7, H5T_STR_NULLTERM));
    add("char[12] spaced", STRING, string(12, H5T_STR_SPACEPAD));
    add("i16[3]", ARRAY, H5Tarray_create2(H5T_NATIVE_INT16, 1, (hsize_t[]){3}));
    add("i32be[3]", ARRAY, H5Tarray_create2(H5T_STD_I32BE, 1, (hsize_t[]){3}));
    add("opaque[5]", OPAQUE, H5Tcreate(H5T_OPAQUE, 5));
    add_records();
    add("vlen i32", SEQUENCE, H5Tvlen_create(H5T_NATIVE_INT32));
    add("vlen string", TEXT, string(H5T_VARIABLE, H5T_STR_NULLTERM));
    add("hobj_ref_t", OLD_REFERENCE, H5T_STD_REF_OBJ);
    add("H5R_ref_t", NEW_REFERENCE, H5T_STD_REF);
}

const struct type *any_file_type(bool allow_pointers)
{
    for (;;) {
        const struct type *type = &types[below(type_count)];
        if (!type->partial && (is_flat(type) || (allow_pointers && one_in(3))))
            return type;
    }
}

const struct type *any_attribute_type(bool allow_pointers)
{
    return allow_pointers && !one_in(4) ? &types[type_count - between(1, 4)] : &types[0];
}

const struct type *any_relative(const struct type *type)
{
    for (;;) {
        const struct type *other = &types[below(type_count)];
        if (other->family == type->family)
            return other;
    }
}

const struct type *any_stranger(const struct type *type)
{
    for (;;) {
        const struct type *other = &types[below(type_count)];
        if (other->family != type->family && other->family > ENUMERATION && is_flat(other))
            return other;
    }
}

static void make_pointer(const struct type *type, void *element, char *pointee, hid_t location)
{
    /* These groups are made first, so their addresses are the same in every run. */
    const char *group = one_in(2) ? "/g" : "/";
    memset(pointee, 0, POINTEE_SIZE);
    snprintf(pointee, POINTEE_SIZE, "%llu", (unsigned long long)(random_bits() >> below(64)));
    if (type->family == SEQUENCE)
        *(hvl_t *)element = (hvl_t){.len = below(POINTEE_SIZE / 4 + 1), .p = pointee};
    else if (type->family == TEXT)
        *(char **)element = pointee;
    else if (type->family == RECORD_WITH_TEXT)
        *(struct labelled *)element = (struct labelled){pointee, (int64_t)random_bits()};
    else if (type->family == OLD_REFERENCE)
        CALL(H5Rcreate(element, location, group, H5R_OBJECT, -1));
    else
        CALL(H5Rcreate_object(location, group, H5P_DEFAULT, element));
}

void values_make(const struct type *type, void *buffer, size_t count, hid_t location)
{
    char *bytes = buffer;
    if (!is_flat(type)) {
        memset(bytes, 0, count * type->size);
        for (size_t i = 0; i < count; i++)
            make_pointer(type, bytes + i * type->size,
                         bytes + count * type->size + i * POINTEE_SIZE, location);
        return;
    }
    for (size_t done = 0; done < count;) {
        size_t first = below(POOL_ELEMENTS), run = MIN(count - done, POOL_ELEMENTS - first);
        memcpy(bytes + done * type->size, type->pool + first * type->size, run * type->size);
        done += run;
    }
}

void values_ruin(const struct type *type, void *buffer, size_t count)
{
    for (size_t i = 0; type->family == NEW_REFERENCE && i < count; i++)
        H5Rdestroy((H5R_ref_t *)buffer + i);
    memset(buffer, 0xee, count * (type->size + (is_flat(type) ? 0 : POINTEE_SIZE)));
}

void values_prepare_read(const struct type *type, void *buffer, size_t count)
{
    memset(buffer, is_flat(type) ? 0xa5 : 0, count * type->size);
}

static void observe_pointer(const struct type *type, void *element)
{
    if (type->family == SEQUENCE) {
        hvl_t *sequence = element;
        observe_bytes("sequence read", sequence->len ? sequence->p : "", sequence->len * 4);
        free(sequence->p);
    } else if (type->family == NEW_REFERENCE) {
        if (VALUE(H5Rget_type(element)) == H5R_OBJECT2)
            H5Rdestroy(element);
    } else {
        char *text = *(char **)element;
        observe_text("text read", text ? text : "(null)");
        free(text);
        if (type->family == RECORD_WITH_TEXT)
            VALUE(((struct labelled *)element)->number);
    }
}

void values_observe(const struct type *type, void *buffer, size_t count)
{
    unsigned char *bytes = buffer;
    if (!is_flat(type) && type->family != OLD_REFERENCE) {
        for (size_t i = 0; i < count; i++)
            observe_pointer(type, bytes + i * type->size);
        return;
    }
    for (size_t i = 0; type->padded && i < count; i++)
        for (size_t j = 0; j < type->size; j++)
            bytes[i * type->size + j] &= type->significant[j];
    observe_bytes("data read", bytes, count * type->size);
}
