/* Chunks that the connector encodes are what native's pipeline stores, apart from deflate's bytes.
 */
#include "support.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

SUITE(compression, with_file);

enum {
    ROWS = 150,
    COLUMNS = 100,
    CHUNK_ROWS = 64,
    CHUNK_COLUMNS = 48,
    CHUNK_ELEMENTS = CHUNK_ROWS * CHUNK_COLUMNS
};

static uint32_t noise(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 32;
}

/* Letters stand for shuffle, deflate, mandatory deflate and fletcher32. */
static hid_t add_filters(hid_t dcpl, const char *filters, unsigned level)
{
    for (; *filters; filters++)
        MUST(*filters == 's'   ? H5Pset_shuffle(dcpl)
             : *filters == 'd' ? H5Pset_deflate(dcpl, level)
             : *filters == 'D'
                 ? H5Pset_filter(dcpl, H5Z_FILTER_DEFLATE, H5Z_FLAG_MANDATORY, 1, &level)
                 : H5Pset_fletcher32(dcpl));
    return dcpl;
}

static hid_t matrix_list(const char *filters, unsigned level)
{
    hid_t dcpl = add_filters(chunks_of(2, DIMS(CHUNK_ROWS, CHUNK_COLUMNS)), filters, level);
    MUST(H5Pset_fill_value(dcpl, H5T_NATIVE_INT, &(int){-77}));
    return dcpl;
}

static int matrix[ROWS][COLUMNS];

static hid_t write_matrix(hid_t location, hid_t type, hid_t dcpl)
{
    hid_t id = create_dataset(location, "d", type, 2, DIMS(ROWS, COLUMNS), dcpl);
    for (int row = 0; row < ROWS; row++)
        MUST(write_box(id, H5T_NATIVE_INT, DIMS(row, 0), DIMS(1, COLUMNS), H5P_DEFAULT,
                       matrix[row]));
    return id;
}

/* Undoes the filters from the last down to deflate, which leaves bytes that must be native's. */
static void undo_deflate(struct raw_chunk *chunk, const char *filters)
{
    static unsigned char inflated[CHUNK_ELEMENTS * 8 + 16];
    const char *deflate = strpbrk(filters, "dD");
    if (!deflate || chunk->mask & 1U << (deflate - filters))
        return;
    uLongf size = sizeof inflated;
    uLong stored = chunk->size - (deflate[1] == 'f' ? 4 : 0);
    EQUAL(uncompress(inflated, &size, chunk->bytes, stored), Z_OK);
    memcpy(chunk->bytes, inflated, chunk->size = size);
}

static void expect_same_chunk(const hid_t *ids, const hsize_t *offset, const char *filters)
{
    struct raw_chunk ours = read_chunk(ids[0], offset), theirs = read_chunk(ids[1], offset);
    EQUAL(ours.mask, theirs.mask);
    undo_deflate(&ours, filters);
    undo_deflate(&theirs, filters);
    EQUAL(ours.size, theirs.size);
    cr_assert_arr_eq(ours.bytes, theirs.bytes, ours.size, "filters %s, chunk %d,%d", filters,
                     (int)offset[0], (int)offset[1]);
    free(ours.bytes);
    free(theirs.bytes);
}

/* Returns the ratio of the stored sizes. */
static double expect_as_native(hid_t type, hid_t dcpl, const char *filters, bool compressible)
{
    unsigned options;
    MUST(H5Pget_chunk_opts(dcpl, &options));
    for (int i = 0; i < ROWS * COLUMNS; i++)
        matrix[i / COLUMNS][i % COLUMNS] = compressible ? i % 1000 : (int)noise();
    hid_t files[] = {create_file("ours.h5", access_list("")),
                     MUST(H5Fcreate("theirs.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT))};
    hid_t ids[2];
    for (int i = 0; i < 2; i++) {
        MUST(H5Dclose(write_matrix(files[i], type, dcpl)));
        MUST(H5Fflush(files[i], H5F_SCOPE_LOCAL));
    }
    COUNTER(files[0], "chunks_compressed", >=, strpbrk(filters, "dD") ? 2 : 0);
    for (int i = 0; i < 2; i++) {
        MUST(H5Fclose(files[i]));
        files[i] = open_natively(i ? "theirs.h5" : "ours.h5");
        ids[i] = MUST(H5Dopen2(files[i], "d", H5P_DEFAULT));
    }
    int *values = read_all(ids[0], H5T_NATIVE_INT);
    cr_assert_arr_eq(values, matrix, sizeof matrix, "filters %s", filters);
    free(values);
    /* A shuffle after deflate scrambles bytes that legitimately differ. */
    for (hsize_t row = 0; row < ROWS && !strstr(filters, "ds"); row += CHUNK_ROWS)
        for (hsize_t column = 0; column < COLUMNS; column += CHUNK_COLUMNS) {
            bool partial = row + CHUNK_ROWS > ROWS || column + CHUNK_COLUMNS > COLUMNS;
            expect_same_chunk(ids, DIMS(row, column), options && partial ? "" : filters);
        }
    double ratio = (double)H5Dget_storage_size(ids[0]) / (double)H5Dget_storage_size(ids[1]);
    for (int i = 0; i < 2; i++) {
        MUST(H5Dclose(ids[i]));
        MUST(H5Fclose(files[i]));
    }
    return ratio;
}

Test(compression, every_order_of_filters_with_edges_padded_by_the_fill_value)
{
    static const char *const orders[] = {"d",  "D",  "s",   "f",   "sd",  "ds",  "df", "fd",
                                         "sf", "fs", "sdf", "sfd", "fsd", "dsf", "fds"};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        expect_as_native(H5T_NATIVE_INT, matrix_list(orders[i], 4), orders[i], true);
}

Test(compression, other_byte_orders_and_sizes)
{
    const hid_t types[] = {H5T_STD_I16BE, H5T_STD_I64BE, H5T_IEEE_F32BE, H5T_IEEE_F64LE};
    for (int i = 0; i < 4; i++)
        expect_as_native(types[i], matrix_list("sdf", 1), "sdf", true);
}

Test(compression, edges_are_zero_when_the_dataset_is_never_filled)
{
    hid_t dcpl = matrix_list("sd", 4);
    MUST(H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER));
    expect_as_native(H5T_NATIVE_INT, dcpl, "sd", true);
}

Test(compression, late_allocation_fills_filtered_chunks_even_when_told_never_to)
{
    hid_t dcpl = matrix_list("sd", 4);
    MUST(H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER));
    MUST(H5Pset_alloc_time(dcpl, H5D_ALLOC_TIME_LATE));
    dataset = create_dataset(file, "d", H5T_NATIVE_INT, 2, DIMS(ROWS, COLUMNS), dcpl);
    MUST(write_box(dataset, H5T_NATIVE_INT, DIMS(0, 0), DIMS(1, 4), H5P_DEFAULT, ramp(1, 4)));
    MUST(H5Dflush(dataset));
    expect_constant(dataset, 4, ROWS * COLUMNS - 4, -77);
}

Test(compression, partial_edge_chunks_stay_unfiltered_on_request)
{
    hid_t dcpl = matrix_list("sdf", 4);
    MUST(H5Pset_chunk_opts(dcpl, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
    expect_as_native(H5T_NATIVE_INT, dcpl, "sdf", true);
}

Test(compression, level_zero_stores_without_compressing)
{
    double ratio = expect_as_native(H5T_NATIVE_INT, matrix_list("d", 0), "d", true);
    cr_assert(fabs(ratio - 1) < 0.01, "the ratio of sizes is %f", ratio);
}

Test(compression, incompressible_chunks_get_natives_filter_mask)
{
    expect_as_native(H5T_NATIVE_INT, matrix_list("d", 6), "d", false);
    expect_as_native(H5T_NATIVE_INT, matrix_list("sDf", 6), "sDf", false);
}

static hid_t create_compressed(const char *filters)
{
    return create_dataset(file, "d", H5T_NATIVE_INT, 1, DIMS(LENGTH),
                          add_filters(chunks_of(1, DIMS(CHUNK)), filters, 4));
}

Test(compression, a_clean_cached_chunk_is_not_served_after_ours)
{
    dataset = create_compressed("sd");
    MUST(write_run(dataset, 0, LENGTH, 1));
    expect_run(dataset, 0, LENGTH, 1);
    fill_in_pieces(dataset, 2);
    MUST(H5Dflush(dataset));
    expect_run(dataset, 0, LENGTH, 2);
    COUNTER(file, "chunks_compressed", >=, LENGTH / CHUNK - 1);
}

Test(compression, a_dirty_cached_chunk_is_not_written_back_over_ours)
{
    dataset = create_compressed("sd");
    hid_t dxpl = MUST(H5Pcreate(H5P_DATASET_XFER));
    MUST(H5Pset_data_transform(dxpl, "x+1"));
    MUST(write_box(dataset, H5T_NATIVE_INT, DIMS(1), DIMS(LENGTH - 2), dxpl, ramp(0, LENGTH)));
    fill_in_pieces(dataset, 2);
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    COUNTER(file, "chunks_compressed", >=, LENGTH / CHUNK - 1);
    close_all();
    expect_on_disk("a.h5", "d", 2);
}

Test(compression, a_chunk_completed_after_a_flush_keeps_its_earlier_data)
{
    dataset = create_compressed("sdf");
    for (int start = 0; start < LENGTH; start += PIECE) {
        MUST(write_run(dataset, start, PIECE, 1));
        if (start % 320 == 304)
            MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    }
    close_all();
    expect_on_disk("a.h5", "d", 1);
}

Test(compression, an_edge_chunk_that_was_whole_grows_after_a_flush)
{
    hid_t dcpl = add_filters(chunks_of(1, DIMS(300)), "sd", 4);
    MUST(H5Pset_chunk_opts(dcpl, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
    dataset = create_dataset(file, "d", H5T_NATIVE_INT, 1, DIMS(0), dcpl);
    for (int i = 0; i < PIECES; i++) {
        append(dataset, PIECE, 1);
        if (i % 12 == 11)
            MUST(H5Dflush(dataset));
    }
    close_all();
    expect_on_disk("a.h5", "d", 1);
}

Test(compression, a_chunk_stored_with_skipped_filters_is_replaced_with_its_mask)
{
    dataset = create_compressed("sd");
    MUST(H5Dwrite_chunk(dataset, H5P_DEFAULT, 3, DIMS(CHUNK), CHUNK * sizeof(int), ramp(0, CHUNK)));
    fill_in_pieces(dataset, 2);
    close_all();
    expect_on_disk("a.h5", "d", 2);
}

Test(compression, one_large_write_is_encoded_within_the_budget)
{
    hid_t other = create_file("b.h5", access_list("budget=2MiB;threads=2"));
    hid_t dcpl = add_filters(chunks_of(1, DIMS(16000)), "sd", 1);
    hid_t id = create_dataset(other, "d", H5T_NATIVE_INT, 1, DIMS(1 << 20), dcpl);
    MUST(write_run(id, 0, 1 << 20, 1));
    ramp(0, 1 << 20);
    expect_run(id, 0, 1 << 20, 1);
    COUNTER(other, "chunks_compressed", >=, 64);
    COUNTER(other, "peak_memory", <=, 2 << 20);
}

Test(compression, another_filter_takes_the_ordinary_path)
{
    hid_t dcpl = chunks_of(1, DIMS(CHUNK));
    MUST(H5Pset_nbit(dcpl));
    dataset = create_dataset(file, "d", H5T_NATIVE_INT, 1, DIMS(LENGTH), add_filters(dcpl, "d", 4));
    for (int start = 0; start < LENGTH; start += PIECE)
        MUST(write_run(dataset, start, PIECE, 1));
    expect_run(dataset, 0, LENGTH, 1);
    COUNTER(file, "chunks_compressed", ==, 0);
}

enum {
    SAMPLE_BYTES = 1 << 19,
    SAMPLE_CHUNK = 1 << 17,
    SAMPLE_PIECE = 1 << 12
};

static off_t stored_size(hid_t fapl, hid_t type, const char *sample, const char *filters,
                         unsigned level)
{
    struct stat status;
    size_t size = H5Tget_size(type);
    hid_t id = MUST(H5Fcreate("size.h5", H5F_ACC_TRUNC, H5P_DEFAULT, fapl));
    hid_t data =
        create_dataset(id, "d", type, 1, DIMS(SAMPLE_BYTES / size),
                       add_filters(chunks_of(1, DIMS(SAMPLE_CHUNK / size)), filters, level));
    for (size_t done = 0; done < SAMPLE_BYTES; done += SAMPLE_PIECE)
        MUST(write_box(data, type, DIMS(done / size), DIMS(SAMPLE_PIECE / size), H5P_DEFAULT,
                       sample + done));
    MUST(H5Dflush(data));
    if (fapl != H5P_DEFAULT)
        COUNTER(id, "chunks_compressed", >=, SAMPLE_BYTES / SAMPLE_CHUNK - 1);
    MUST(H5Dclose(data));
    MUST(H5Fclose(id));
    MUST(stat("size.h5", &status));
    return status.st_size;
}

static void expect_no_larger(hid_t type, const void *sample)
{
    static const unsigned levels[] = {1, 4, 6, 9};
    for (int i = 0; i < 8; i++) {
        const char *filters = i % 2 ? "sd" : "d";
        off_t ours = stored_size(access_list(""), type, sample, filters, levels[i / 2]);
        off_t theirs = stored_size(H5P_DEFAULT, type, sample, filters, levels[i / 2]);
        cr_expect(ours * 100 <= theirs * 103, "filters %s, level %u: %ld bytes against %ld",
                  filters, levels[i / 2], (long)ours, (long)theirs);
    }
}

Test(compression, a_noisy_field_of_floats_is_at_most_three_percent_larger)
{
    static float field[SAMPLE_BYTES / sizeof(float)];
    for (size_t i = 0; i < COUNT_OF(field); i++)
        field[i] = 280 + 15 * sinf((float)i / 700) + (float)(noise() % 100) / 100;
    expect_no_larger(H5T_NATIVE_FLOAT, field);
}

Test(compression, detector_counts_are_at_most_three_percent_larger)
{
    static int counts[SAMPLE_BYTES / sizeof(int)];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = __builtin_popcount(noise()) + (i % 512 < 20 ? (int)(noise() % 3000) : 0);
    expect_no_larger(H5T_NATIVE_INT, counts);
}

Test(compression, log_text_is_at_most_three_percent_larger)
{
    static const char *const events[] = {"opened the shutter", "moved the stage", "read a frame",
                                         "lost the beam", "saved a checkpoint"};
    static char text[SAMPLE_BYTES + 80];
    for (int length = 0, second = 0; length < SAMPLE_BYTES; second += (int)(noise() % 9)) {
        uint32_t bits = noise();
        length += snprintf(text + length, 80, "%08d sensor %u %s, value %u\n", second, bits % 40,
                           events[bits / 40 % 5], bits >> 20);
    }
    expect_no_larger(H5T_NATIVE_CHAR, text);
}

static int thread_count(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    cr_assert(tasks);
    for (struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

SUITE(threads, in_empty_folder);

static int threads_started_by(const char *options, const char *filters)
{
    MUST(H5open());
    int before = thread_count();
    file = create_file("a.h5", access_list(options));
    dataset = create_dataset(file, "d", H5T_NATIVE_INT, 1, DIMS(1 << 20),
                             add_filters(chunks_of(1, DIMS(1 << 15)), filters, 1));
    for (int start = 0; start < 1 << 20; start += LENGTH)
        MUST(write_run(dataset, start, LENGTH, 1));
    MUST(H5Dflush(dataset));
    expect_run(dataset, 0, 1 << 20, 1);
    COUNTER(file, "writes_out", <=, 128);
    return thread_count() - before;
}

Test(threads, none_starts_when_there_is_nothing_to_compress)
{
    EQUAL(threads_started_by("threads=4", ""), 0);
}

Test(threads, no_more_start_than_were_asked_for)
{
    needs_connector();
    int started = threads_started_by("threads=3", "sd");
    cr_assert(started >= 1 && started <= 3, "%d threads started", started);
}
