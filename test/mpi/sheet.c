#include "sheet.h"

#include "spy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIELD_COUNT = 3,
    FILL = -7,
    MULTI_MAX = 8
};

const struct shape shapes[] = {
    {"contiguous", CONTIGUOUS, PLAIN, true},
    {"contiguous_converted", CONTIGUOUS, CONVERTED, false},
    {"contiguous_fields", CONTIGUOUS, FIELDS, true},
    {"chunked", CHUNKED, PLAIN, false},
    {"chunked_converted", CHUNKED, CONVERTED, true},
    {"chunked_fields", CHUNKED, FIELDS, false},
    {"compressed", COMPRESSED, PLAIN, false},
    {"compressed_flat", COMPRESSED, PLAIN, true},
};

struct fields {
    int first, count;
};

static struct fields all_fields(const struct sheet *sheet)
{
    return (struct fields){0, sheet->shape.element == FIELDS ? FIELD_COUNT : 1};
}

static struct fields fields_of_next_write(const struct sheet *sheet)
{
    int turn = sheet->calls % (FIELD_COUNT + 1);
    bool single = sheet->shape.element == FIELDS && turn < FIELD_COUNT;
    return single ? (struct fields){turn, 1} : all_fields(sheet);
}

static int *model_at(const struct sheet *sheet, size_t cell)
{
    return sheet->model + cell * all_fields(sheet).count;
}

static hid_t memory_type(const struct sheet *sheet, struct fields fields)
{
    static const char *const names[FIELD_COUNT] = {"x", "y", "z"};
    if (sheet->shape.element != FIELDS)
        return MUST(H5Tcopy(H5T_NATIVE_INT));
    hid_t type = MUST(H5Tcreate(H5T_COMPOUND, fields.count * sizeof(int)));
    for (int i = 0; i < fields.count; i++)
        MUST(H5Tinsert(type, names[fields.first + i], i * sizeof(int), H5T_NATIVE_INT));
    return type;
}

static void resize_model(struct sheet *sheet, hsize_t rows)
{
    size_t row_values = (size_t)COLUMNS * all_fields(sheet).count;
    int *model = allocate(rows * row_values, sizeof *model);
    for (size_t i = 0; i < rows * row_values; i++)
        model[i] = i < sheet->rows * row_values ? sheet->model[i] : FILL;
    free(sheet->model);
    sheet->model = model;
    sheet->rows = rows;
}

static const hsize_t *extent_of(const struct sheet *sheet, hsize_t extent[2])
{
    extent[0] = sheet->shape.flat ? sheet->rows * COLUMNS : sheet->rows;
    extent[1] = COLUMNS;
    return extent;
}

struct sheet *sheet_create(struct file *file, const struct shape *shape, hsize_t rows)
{
    static const int fill[FIELD_COUNT] = {FILL, FILL, FILL};
    struct sheet *sheet = allocate(1, sizeof *sheet);
    *sheet = (struct sheet){.file = file, .shape = *shape};
    MUST(snprintf(sheet->name, sizeof sheet->name, "sheet%d", file->sheet_count));
    file->sheets[file->sheet_count++] = sheet;
    resize_model(sheet, rows);

    int rank = shape->flat ? 1 : 2;
    hsize_t extent[2], limit[2] = {H5S_UNLIMITED, COLUMNS};
    hsize_t chunk[2] = {shape->flat ? CHUNK_ROWS * COLUMNS : CHUNK_ROWS, 40};
    hid_t space = MUST(H5Screate_simple(rank, extent_of(sheet, extent),
                                        shape->layout == CONTIGUOUS ? NULL : limit));
    hid_t type = memory_type(sheet, all_fields(sheet));
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_fill_value(creation, type, fill));
    if (shape->layout != CONTIGUOUS)
        MUST(H5Pset_chunk(creation, rank, chunk));
    if (shape->layout == COMPRESSED) {
        MUST(H5Pset_shuffle(creation));
        MUST(H5Pset_deflate(creation, 1));
    }
    hid_t stored = shape->element == CONVERTED ? H5T_STD_I64BE : type;
    sheet->id =
        MUST(H5Dcreate2(file->id, sheet->name, stored, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    MUST(H5Pclose(creation));
    MUST(H5Tclose(type));
    MUST(H5Sclose(space));
    file_barrier(file); /* another rank may still be writing fill values */
    return sheet;
}

void sheet_open(struct sheet *sheet, hid_t location)
{
    sheet->id = MUST(H5Dopen2(location, sheet->name, H5P_DEFAULT));
}

void sheet_close(struct sheet *sheet)
{
    if (H5Iis_valid(sheet->id) > 0)
        MUST(H5Dclose(sheet->id));
    sheet->id = H5I_INVALID_HID;
}

void sheet_drop_cache(struct sheet *sheet)
{
    sheet_close(sheet);
    sheet_open(sheet, sheet->file->id);
}

void sheet_forget(struct sheet *sheet)
{
    struct file *file = sheet->file;
    file->sheet_count--;
    for (int i = 0; i < file->sheet_count; i++)
        if (file->sheets[i] == sheet)
            file->sheets[i] = file->sheets[file->sheet_count];
    free(sheet->model);
    free(sheet);
}

void sheet_resize(struct sheet *sheet, hsize_t rows)
{
    hsize_t extent[2];
    resize_model(sheet, rows);
    MUST(H5Dset_extent(sheet->id, extent_of(sheet, extent)));
}

/* The arguments of one read or write. */
struct transfer {
    hid_t type, memory, space;
    size_t pitch; /* values from one element of the buffer to the next */
    int *values;
};

static struct transfer transfer_open(const struct sheet *sheet, struct patch patch,
                                     struct fields fields)
{
    hsize_t count = patch_size(patch), step = sheet->spread_memory ? 2 : 1, room = count * step;
    struct transfer transfer = {.type = memory_type(sheet, fields),
                                .memory = MUST(H5Screate_simple(1, &room, NULL)),
                                .space = MUST(H5Dget_space(sheet->id)),
                                .pitch = step * fields.count,
                                .values = allocate(room * fields.count, sizeof(int))};
    if (count == 0)
        MUST(H5Sselect_none(transfer.memory));
    else if (step > 1)
        MUST(H5Sselect_hyperslab(transfer.memory, H5S_SELECT_SET, &(hsize_t){0}, &step, &count,
                                 NULL));
    patch_select(patch, transfer.space);
    return transfer;
}

static void transfer_close(struct transfer transfer)
{
    MUST(H5Tclose(transfer.type));
    MUST(H5Sclose(transfer.memory));
    MUST(H5Sclose(transfer.space));
    free(transfer.values);
}

/* In decimal, a value shows the call that wrote it, the rank, the field and part of its place. */
static int value_of(int call, int rank, int field, size_t cell)
{
    return (((call % 2000 + 1) * 10 + rank % 10) * 10 + field) * 10000 + (int)(cell % 10000);
}

static struct transfer stage_write(struct sheet *sheet, const struct plan *plan, bool applies)
{
    struct fields fields = fields_of_next_write(sheet);
    struct transfer transfer = transfer_open(sheet, plan->part[sheet->file->rank], fields);
    for (int rank = 0; rank < sheet->file->size; rank++) {
        for (size_t i = 0; i < patch_size(plan->part[rank]); i++) {
            size_t cell = patch_cell(plan->part[rank], i);
            for (int f = 0; f < fields.count; f++) {
                int value = value_of(sheet->calls, rank, fields.first + f, cell);
                if (applies)
                    model_at(sheet, cell)[fields.first + f] = value;
                if (rank == sheet->file->rank)
                    transfer.values[i * transfer.pitch + f] = value;
            }
        }
    }
    sheet->calls++;
    return transfer;
}

static bool is_collective(hid_t transfer)
{
    H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;
    if (transfer != H5P_DEFAULT)
        MUST(H5Pget_dxpl_mpio(transfer, &mode));
    return mode == H5FD_MPIO_COLLECTIVE;
}

herr_t sheets_try_write(size_t count, struct sheet *const *sheets, const struct plan *plans,
                        hid_t transfer, bool applies)
{
    struct transfer staged[MULTI_MAX];
    hid_t ids[MULTI_MAX], types[MULTI_MAX], memories[MULTI_MAX], spaces[MULTI_MAX];
    const void *buffers[MULTI_MAX];
    bool takes_part = is_collective(transfer);
    for (size_t i = 0; i < count; i++) {
        staged[i] = stage_write(sheets[i], &plans[i], applies);
        ids[i] = sheets[i]->id;
        types[i] = staged[i].type;
        memories[i] = staged[i].memory;
        spaces[i] = staged[i].space;
        buffers[i] = staged[i].values;
        takes_part |= patch_size(plans[i].part[sheets[i]->file->rank]) > 0;
    }
    herr_t status = 0;
    if (takes_part && count == 1)
        status = H5Dwrite(ids[0], types[0], memories[0], spaces[0], transfer, buffers[0]);
    else if (takes_part)
        status = H5Dwrite_multi(count, ids, types, memories, spaces, transfer, buffers);
    for (size_t i = 0; i < count; i++)
        transfer_close(staged[i]);
    return status;
}

void sheet_write(struct sheet *sheet, struct plan plan, hid_t transfer)
{
    MUST(sheets_try_write(1, &sheet, &plan, transfer, true));
}

void sheet_write_blocks(struct sheet *sheet, struct patch patch, int shift)
{
    sheet_write(sheet, plan_blocks(patch, sheet->file->size, shift), sheet->file->collective);
}

void sheet_write_alone(struct sheet *sheet, struct patch patch, int rank)
{
    sheet_write(sheet, plan_only(patch, rank), H5P_DEFAULT);
}

bool sheet_defers(const struct sheet *sheet)
{
    const struct file *file = sheet->file;
    return file->deferring &&
           (sheet->shape.layout != COMPRESSED || file->relaxed || file->size == 1);
}

size_t sheet_element_bytes(const struct sheet *sheet)
{
    return sheet->shape.element == CONVERTED ? sizeof(int64_t)
                                             : all_fields(sheet).count * sizeof(int);
}

void sheet_prime(struct sheet *sheet)
{
    const struct file *file = sheet->file;
    for (hsize_t row = 0; row < PRIMED_ROWS - 1; row++)
        sheet_write_blocks(sheet, patch_rows(row, 1), 0);

    uint64_t file_writes = spy.collective_writes + spy.independent_writes;
    uint64_t writes_in = file->coalesced ? counter(file->id, "writes_in") : 0;
    uint64_t writes_out = file->coalesced ? counter(file->id, "writes_out") : 0;
    sheet_write_blocks(sheet, patch_rows(PRIMED_ROWS - 1, 1), 0);
    if (file->coalesced) {
        bool deferred = counter(file->id, "writes_out") == writes_out;
        EXPECT(counter(file->id, "writes_in") == writes_in + 1, "a write was not counted");
        EXPECT(deferred == sheet_defers(sheet), "a small collective write was %s",
               deferred ? "deferred" : "forwarded");
        EXPECT(!deferred || spy.collective_writes + spy.independent_writes == file_writes,
               "a write that counts as deferred reached MPI-IO");
    }
    file_barrier(file);
}

struct sheet *sheet_primed(struct file *file, const struct shape *shape)
{
    struct sheet *sheet = sheet_create(file, shape, ROWS);
    sheet_prime(sheet);
    return sheet;
}

void sheet_check_patch(const struct sheet *sheet, struct patch patch, hid_t transfer,
                       const char *what)
{
    struct fields fields = all_fields(sheet);
    struct transfer read = transfer_open(sheet, patch, fields);
    hssize_t cells = H5Sget_simple_extent_npoints(read.space);
    EXPECT(cells == (hssize_t)sheet->rows * COLUMNS, "%s: %s has %" PRId64 " elements", what,
           sheet->name, cells);
    MUST(H5Dread(sheet->id, read.type, read.memory, read.space, transfer, read.values));
    for (size_t i = 0; i < patch_size(patch) * fields.count; i++) {
        size_t element = i / fields.count, field = i % fields.count;
        size_t cell = patch_cell(patch, element);
        int got = read.values[element * read.pitch + field], want = model_at(sheet, cell)[field];
        EXPECT(got == want, "%s: %s (%s) row %zu column %zu field %zu is %d, not %d", what,
               sheet->name, sheet->shape.name, cell / COLUMNS, cell % COLUMNS, field, got, want);
        if (got != want)
            break;
    }
    transfer_close(read);
}

void sheet_check(const struct sheet *sheet, const char *what)
{
    sheet_check_patch(sheet, patch_rows(0, sheet->rows), H5P_DEFAULT, what);
}

void sheet_check_at(const struct sheet *sheet, hid_t location, const char *what)
{
    struct sheet other = *sheet;
    sheet_open(&other, location);
    sheet_check(&other, what);
    sheet_close(&other);
}

void sheet_check_in_turn(const struct sheet *sheet)
{
    file_barrier(sheet->file);
    for (int reader = 0; reader < sheet->file->size; reader++) {
        if (sheet->file->rank == reader)
            sheet_check(sheet, "a lone read");
        file_barrier(sheet->file);
    }
}
