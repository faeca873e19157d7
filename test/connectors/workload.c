#include "workload.h"

#include <h5coalesce.h>

static hid_t other_call(struct workload *run, hid_t result)
{
    run->failed_others += result < 0;
    return result;
}

static bool left_out(const struct workload *run, enum layout layout)
{
    return run->only_compressed && layout != GROWING_GZIP;
}

static void close_table(struct workload *run, hid_t table)
{
    run->failed_dataset_closes += table >= 0 && H5Dclose(table) < 0;
}

static void write_step(struct workload *run, enum layout layout, hid_t table, hsize_t step,
                       int version)
{
    if (table < 0 || other_call(run, table_rows(table)) < 0)
        return;
    bool failed = table_write(table, step * run->step_rows, run->step_rows, version) < 0;
    run->failed_writes += failed;
    run->versions[layout][step] = failed ? -1 : version;
}

static void write_reopened(struct workload *run, enum layout layout, hid_t group, hsize_t step,
                           int version)
{
    if (left_out(run, layout))
        return;
    hid_t table = other_call(run, H5Dopen2(group, layout_names[layout], H5P_DEFAULT));
    write_step(run, layout, table, step, version);
    close_table(run, table);
}

static void read_step(struct workload *run, enum layout layout, hid_t table, hsize_t step)
{
    int version = run->versions[layout][step];
    if (version > 0 && !run->never_reads)
        run->misread[layout] |=
            other_call(run, table_holds(table, step * run->step_rows, 1, version)) == 0;
}

static void annotate(struct workload *run, hid_t table)
{
    hid_t scalar = MUST(H5Screate(H5S_SCALAR));
    hid_t attribute = other_call(
        run, H5Acreate2(table, "note", H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT));
    if (attribute >= 0) {
        other_call(run, H5Awrite(attribute, H5T_NATIVE_INT, &(int){1}));
        other_call(run, H5Aclose(attribute));
    }
    MUST(H5Sclose(scalar));
}

static void write_tables(struct workload *run, hid_t group)
{
    hid_t tables[LAYOUTS];
    for (enum layout i = 0; i < LAYOUTS; i++)
        tables[i] = left_out(run, i) ? H5I_INVALID_HID
                                     : other_call(run, table_create(group, layout_names[i], i,
                                                                    run->steps * run->step_rows));
    close_table(run, tables[GROWING]);
    tables[GROWING] = H5I_INVALID_HID;

    for (hsize_t step = 0; step < run->steps; step++) {
        write_step(run, CONTIGUOUS, tables[CONTIGUOUS], step, 1);
        write_step(run, BIG_ENDIAN_CONTIGUOUS, tables[BIG_ENDIAN_CONTIGUOUS], run->steps - 1 - step,
                   1);
        write_step(run, CHUNKED, tables[CHUNKED], step * 2 % run->steps, 1);
        write_step(run, GROWING_GZIP, tables[GROWING_GZIP], step, 1);
        write_reopened(run, GROWING, group, step, 1);
        if (step == run->steps / 2)
            run->failed_writes += H5Fflush(run->file, H5F_SCOPE_LOCAL) < 0;
    }
    annotate(run, tables[GROWING_GZIP]);
    /* Scattered overwrites of what the flush wrote, partly through a second handle. */
    for (enum layout i = 0; i < LAYOUTS; i++) {
        write_step(run, i, tables[i], 0, 2);
        write_step(run, i, tables[i], 2, 2);
        write_reopened(run, i, group, 2, 3);
    }
    read_step(run, CHUNKED, tables[CHUNKED], 2);
    for (enum layout i = 0; i < LAYOUTS; i++)
        close_table(run, tables[i]);
}

void workload_run(struct workload *run)
{
    REQUIRE(run->steps <= WORKLOAD_STEPS_MAX);
    run->file = H5I_INVALID_HID;
    hid_t fapl = other_call(run, access_list_for(run->options));
    if (fapl < 0)
        return;
    run->file = other_call(run, H5Fcreate(WORKLOAD_FILE, H5F_ACC_TRUNC, H5P_DEFAULT, fapl));
    MUST(H5Pclose(fapl));
    run->created = run->file >= 0;
    if (!run->created)
        return;
    hid_t group =
        other_call(run, H5Gcreate2(run->file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    if (group >= 0) {
        write_tables(run, group);
        other_call(run, H5Gclose(group));
    }
    other_call(run, h5coalesce_get_counter(run->file, "writes_in", &run->writes_in));
    other_call(run, h5coalesce_get_counter(run->file, "writes_out", &run->writes_out));
    other_call(run, h5coalesce_get_counter(run->file, "drains.flush", &run->drains_by_flush));
    run->failed_writes += H5Fclose(run->file) < 0;
}

static bool lacks_rows(const struct workload *run, enum layout layout, hid_t group)
{
    hid_t table = H5I_INVALID_HID;
    bool lacks = run->misread[layout];
    for (hsize_t step = 0; step < run->steps && !lacks; step++) {
        int version = run->versions[layout][step];
        if (version <= 0)
            continue;
        if (table < 0)
            table = MUST(H5Dopen2(group, layout_names[layout], H5P_DEFAULT));
        lacks = table_holds(table, step * run->step_rows, run->step_rows, version) <= 0;
    }
    if (table >= 0)
        MUST(H5Dclose(table));
    return lacks;
}

int workload_losses(const struct workload *run)
{
    if (!run->created)
        return 0;
    hid_t file = open_file(WORKLOAD_FILE, H5F_ACC_RDONLY, NULL);
    int losses = 0;
    if (MUST(H5Lexists(file, "group", H5P_DEFAULT))) {
        hid_t group = MUST(H5Gopen2(file, "group", H5P_DEFAULT));
        for (enum layout i = 0; i < LAYOUTS; i++)
            losses += lacks_rows(run, i, group);
        MUST(H5Gclose(group));
    }
    MUST(H5Fclose(file));
    return losses;
}
