#include "reentry.h"

#include "check.h"
#include "connector.h"
#include "hooked_driver.h"
#include "hooked_filter.h"
#include "world.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    CHUNK = 64,
    PIECE = 8,
    START_LENGTH = 4 * CHUNK,
    MOST_LENGTH = 2 * START_LENGTH
};

static const char host_name[] = "host.h5";
static const char *const site_names[HOOK_SITES] = {"driver", "filter"};

struct firings *firings;

static struct host {
    enum hook_site site;
    hid_t file, dataset, sibling, guard;
    uint64_t hook_seed;
    void (*steps)(void);
    int values[MOST_LENGTH]; /* what the hooked call read */
} host;

static hid_t create_line(const char *name, bool chunked, bool filtered)
{
    hid_t dcpl = MUST(H5Pcreate(H5P_DATASET_CREATE));
    hid_t space = MUST(H5Screate_simple(1, DIMS(START_LENGTH), chunked ? DIMS(MOST_LENGTH) : NULL));
    if (chunked)
        MUST(H5Pset_chunk(dcpl, 1, DIMS(CHUNK)));
    if (filtered)
        use_hooked_filter(dcpl);
    hid_t id =
        MUST(H5Dcreate2(host.file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, dcpl, H5P_DEFAULT));
    MUST(H5Sclose(space));
    MUST(H5Pclose(dcpl));
    return id;
}

/* It draws no random numbers, since the hook reseeds them at a moment that varies. */
static void write_pieces(hid_t id, hsize_t first, hsize_t end, int version)
{
    hid_t space = MUST(H5Dget_space(id));
    for (hsize_t at = first; at + PIECE <= end; at += PIECE) {
        int values[PIECE];
        for (int i = 0; i < PIECE; i++)
            values[i] = version * MOST_LENGTH + (int)at + i;
        MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, &at, NULL, DIMS(PIECE), NULL));
        MUST(H5Dwrite(id, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, values));
    }
    MUST(H5Sclose(space));
}

static void observe_line(hid_t id)
{
    int values[MOST_LENGTH] = {0};
    MUST(H5Dread(id, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    observe_bytes("a dataset of the host", values, sizeof values);
}

static void close_host_id(hid_t *id)
{
    if (*id)
        MUST(H5Idec_ref(*id));
    *id = 0;
}

static void open_host(void)
{
    hid_t fapl = MUST(access_list_for(world.options));
    if (host.site == IN_DRIVER)
        use_hooked_driver(fapl);
    /* Cached chunks reach the hook only after a drain, in the flush or close that follows. */
    if (!one_in(3))
        MUST(H5Pset_cache(fapl, 0, 0, 0, 1));
    host.file = MUST(H5Fcreate(host_name, H5F_ACC_TRUNC, H5P_DEFAULT, fapl));
    MUST(H5Pclose(fapl));
    proven(host.file, world.options != NULL);
    bool filtered = host.site == IN_FILTER;
    host.sibling = create_line("sibling", true, false);
    host.dataset = create_line("hooked", filtered || one_in(2), filtered);
    /* Native's flush walks all datasets' identifiers in order, and follows a stale pointer if the
     * hook closes the next one. So the next is one that stays. */
    host.guard = create_line("guard", false, false);
}

static void start_host(uint64_t seed)
{
    reseed(seed);
    open_host();
    bool sibling_first = one_in(2);
    SAY("write to %s", host_name);
    write_pieces(sibling_first ? host.sibling : host.dataset, 0, START_LENGTH, 1);
    write_pieces(sibling_first ? host.dataset : host.sibling, 0, START_LENGTH, 2);
}

static void close_and_observe_host(void)
{
    close_host_id(&host.dataset);
    close_host_id(&host.sibling);
    close_host_id(&host.guard);
    close_host_id(&host.file);
    hid_t fapl = MUST(access_list_for(NULL));
    hid_t file = MUST(H5Fopen(host_name, H5F_ACC_RDONLY, fapl));
    static const char *const names[] = {"hooked", "sibling"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        hid_t id = MUST(H5Dopen2(file, names[i], H5P_DEFAULT));
        observe_line(id);
        MUST(H5Dclose(id));
    }
    MUST(H5Fclose(file));
    MUST(H5Pclose(fapl));
}

static void use_sibling(void)
{
    for (int version = 3; !one_in(3); version++) {
        unsigned kind = below(4);
        SAY("%s the host's other dataset", kind < 2 ? "read" : kind == 2 ? "write" : "grow");
        if (kind < 2) {
            observe_line(host.sibling);
        } else if (kind == 2) {
            write_pieces(host.sibling, below(START_LENGTH), START_LENGTH, version);
        } else {
            MUST(H5Dset_extent(host.sibling, DIMS(MOST_LENGTH)));
            write_pieces(host.sibling, between(START_LENGTH, MOST_LENGTH), MOST_LENGTH, version);
        }
    }
}

static void hook(void)
{
    SAY("{ the hook");
    world.in_hook = true;
    in_filter_hook = host.site == IN_FILTER;
    host.steps();
    world.in_hook = in_filter_hook = false;
    reseed(host.hook_seed);
    /* Only a filter may use its own file: a driver is not re-entrant. */
    if (host.site == IN_FILTER)
        use_sibling();
    SAY("}");
}

static void flush_host(void)
{
    MUST(H5Fflush(host.file, H5F_SCOPE_LOCAL));
}

static void flush_hooked_dataset(void)
{
    MUST(H5Dflush(host.dataset));
}

static void read_hooked_dataset(void)
{
    MUST(H5Dread(host.dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, host.values));
}

/* This may fill a small budget, or find data that is overdue. */
static void rewrite_hooked_dataset(void)
{
    for (int version = 1; version <= 4; version++)
        write_pieces(host.dataset, version, START_LENGTH, version);
}

static void close_hooked_dataset(void)
{
    close_host_id(&host.dataset);
}

static void close_host(void)
{
    close_host_id(&host.guard);
    close_host_id(&host.dataset);
    if (host.site == IN_DRIVER)
        close_host_id(&host.sibling);
    close_host_id(&host.file);
}

#define CALL_ON_HOST(function)                                                                     \
    {                                                                                              \
#function, function                                                                        \
    }
static const struct host_call {
    const char *name;
    void (*run)(void);
} host_calls[] = {CALL_ON_HOST(flush_host),           CALL_ON_HOST(flush_hooked_dataset),
                  CALL_ON_HOST(read_hooked_dataset),  CALL_ON_HOST(rewrite_hooked_dataset),
                  CALL_ON_HOST(close_hooked_dataset), CALL_ON_HOST(close_host)};

/* It grows while the file's writes are buffered. */
static int64_t backlog(hid_t file)
{
    if (!file || !world.options)
        return 0;
    return (int64_t)(counter(file, "bytes_in") - counter(file, "bytes_out"));
}

static bool buffers_in_world(void (*burst)(void))
{
    int64_t before = backlog(world.files[0].id) + backlog(world.files[1].id);
    burst();
    return backlog(world.files[0].id) + backlog(world.files[1].id) > before;
}

void reenter(uint64_t seed, void (*burst)(void), void (*steps)(void))
{
    reseed(~seed); /* unrelated to the burst's own choices */
    host = (struct host){.site = below(HOOK_SITES), .steps = steps};
    host.hook_seed = random_bits();
    const struct host_call *call = &ONE_OF(host_calls);
    /* Files are drained in the order in which they began to wait. */
    bool host_first = one_in(2);
    uint64_t host_seed = random_bits();
    if (host_first)
        start_host(host_seed);
    bool buffered = buffers_in_world(burst);
    if (!host_first)
        start_host(host_seed);
    buffered &= backlog(host.file) > 0;

    SAY("%s, with a hook in the %s", call->name, site_names[host.site]);
    /* A second native run arms the hook too late, to prove that its moment makes no difference. */
    bool late = firings && !world.options;
    if (!late)
        hook_arm(host.site, hook);
    call->run();
    if (late)
        hook_arm(host.site, hook);
    if (hook_finish() && world.options) {
        firings->inside[host.site]++;
        firings->over_buffers[host.site] += buffered;
    }
    observe_bytes("what the hooked call read", host.values, sizeof host.values);
    VALUE(nested_driver_calls);
    close_and_observe_host();
}

void firings_print(const struct firings *counts)
{
    for (int site = 0; site < HOOK_SITES; site++)
        printf("  hooks inside the %s: %" PRIu64 ", of which %" PRIu64 " met buffered data\n",
               site_names[site], counts->inside[site], counts->over_buffers[site]);
}
