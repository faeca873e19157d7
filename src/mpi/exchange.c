#include "mpi/exchange.h"

#include "base/memory.h"
#include "buffer/budget.h"

enum {
    /* An owner gets this much in a row, so that few of them meet in a file system's stripe. */
    DOMAIN_BYTES = 2 << 20,
    LONG_RUN = 32 << 10, /* joining such runs saves less than sending them costs */
    PARCEL_MAX = 1 << 30,
    TAG = 1
};

/* A parcel is stored pieces, each after the index of its dataset. */
typedef int64_t label;

struct peer {
    struct buffer parcel; /* for it */
    mpi_handle request;
    const unsigned char *at, *end; /* what is still to be written of the parcel from it */
};

void exchange_begin(struct exchange *exchange, struct shared *shared, unsigned expected)
{
    size_t ranks = (size_t)shared->ranks;
    exchange->shared = shared;
    exchange->peers = memory_zalloc(ranks * (sizeof(struct peer) + 2 * sizeof(int64_t)));
    exchange->count = 0;
    exchange->expected = expected;
    exchange->runs = 0;
    if (any_rank(shared, !exchange->peers || !replay_reserve(shared))) {
        memory_free(exchange->peers);
        exchange->peers = NULL;
    }
    exchange->sizes = exchange->peers ? (int64_t *)(exchange->peers + ranks) : NULL;
}

static int owner_of(const struct exchange *exchange, const struct tile *tile)
{
    const struct shared *shared = exchange->shared;
    const struct dataset *dataset = exchange->datasets[exchange->count];
    const struct layout *layout = dataset->layout;
    uint64_t number = 0, ranks = (uint64_t)shared->ranks;
    for (unsigned d = 0; d < layout->rank; d++)
        number = number * grid_span(0, dataset->dims[d], layout->tile[d]) +
                 tile->box.start[d] / layout->tile[d];
    uint64_t domain = min_u64(DOMAIN_BYTES, journal_size_for(shared->file) / 4);
    uint64_t first = exchange->count * ranks / exchange->expected;
    return (int)((first + number / max_u64(1, domain / layout->tile_bytes)) % ranks);
}

/* The parts of a tile's pieces that lie in it. Start with `next` at the tile's first visit. */
struct parts {
    const struct visit *next;
    struct piece whole, part;
    struct clip clip;
};

static bool next_part(const struct tile *tile, struct parts *parts)
{
    while (parts->next < tile->end) {
        log_load(tile->log, parts->next++->piece, &parts->whole);
        if (piece_clip(&parts->whole, &tile->box, &parts->clip)) {
            parts->part = piece_cropped(&parts->whole, &parts->clip);
            return true;
        }
    }
    return false;
}

/* What the tile takes in a parcel, or 0 if this rank had better write it. */
static size_t parcel_bytes(const struct exchange *exchange, const struct tile *tile)
{
    const struct dataset *dataset = exchange->datasets[exchange->count];
    size_t stored = 0, values = 0, runs = 0;
    for (struct parts parts = {tile->visits}; next_part(tile, &parts);) {
        if (!replay_always_fits(exchange->shared, dataset, &parts.part))
            return 0;
        stored += sizeof(label) + piece_stored_size(&parts.part);
        values += piece_bytes(&parts.part);
        runs += dataset_runs(dataset, parts.part.count, parts.part.step);
    }
    return values < min_u64(dataset->layout->tile_bytes, runs * LONG_RUN) ? stored : 0;
}

/* A tile goes whole or not at all, so that a rank's own overwrites keep their order. */
static bool keep_for_owner(const struct tile *tile, void *context)
{
    struct exchange *exchange = context;
    int owner = owner_of(exchange, tile);
    struct buffer *parcel = &exchange->peers[owner].parcel;
    size_t used = (size_t)exchange->sizes[owner], bytes = parcel_bytes(exchange, tile);
    if (!bytes || used + bytes > PARCEL_MAX ||
        !budget_grow(exchange->shared->file, parcel, used + bytes, used / 4))
        return false;
    exchange->sizes[owner] += (int64_t)bytes;

    unsigned char *at = parcel->bytes + used;
    for (struct parts parts = {tile->visits}; next_part(tile, &parts);) {
        *(label *)at = exchange->count;
        piece_copy_cropped(&parts.whole, &parts.clip, piece_store(&parts.part, at + sizeof(label)));
        at += sizeof(label) + piece_stored_size(&parts.part);
    }
    return true;
}

void exchange_add(struct exchange *exchange, struct dataset *dataset, const struct log *log)
{
    exchange->datasets[exchange->count] = dataset;
    exchange->runs += replay_store(dataset, log, exchange->peers ? keep_for_owner : NULL, exchange);
    exchange->count++;
}

static void write_parcels(struct exchange *exchange, int first, int end)
{
    for (unsigned index = 0; index < exchange->count; index++) {
        struct dataset *dataset = exchange->datasets[index];
        struct piece piece = {dataset->layout->rank, .element = dataset->layout->element};
        struct timing outer = phase_enter(dataset, PHASE_MERGE);
        struct replay replay;
        replay_begin(&replay, exchange->shared, dataset);
        for (struct peer *peer = &exchange->peers[first]; peer < &exchange->peers[end]; peer++)
            while (peer->at != peer->end && *(const label *)peer->at == index) {
                piece_load(&piece, peer->at + sizeof(label));
                replay_add(&replay, &piece);
                peer->at += sizeof(label) + piece_stored_size(&piece);
            }
        replay_write(&replay);
        replay_end(&replay);
        exchange->runs += replay.runs;
        phase_leave(outer);
    }
}

static void open_parcel(struct peer *peer, const unsigned char *bytes, int64_t size)
{
    peer->at = bytes;
    peer->end = size ? bytes + size : bytes;
}

/* For all parcels at once if possible, and at least for the largest. */
static bool reserve_inbox(const struct exchange *exchange, struct buffer *inbox)
{
    const struct shared *shared = exchange->shared;
    size_t all = 0, largest = 0;
    for (int rank = 0; rank < shared->ranks; rank++) {
        size_t size = rank == shared->rank ? 0 : (size_t)exchange->sizes[shared->ranks + rank];
        all += size;
        largest = max_u64(largest, size);
    }
    size_t wanted = max_u64(largest, min_u64(all, 2 * journal_size_for(shared->file)));
    return budget_grow(shared->file, inbox, wanted, 0) ||
           budget_grow(shared->file, inbox, largest, 0);
}

/* Neighbouring ranks mostly have neighbouring data, so a small inbox takes them in order. */
static bool receive_and_write(struct exchange *exchange, const struct buffer *inbox)
{
    struct shared *shared = exchange->shared;
    bool intact = true;
    size_t used = 0;
    int first = 0;
    for (int rank = 0; rank < shared->ranks; rank++) {
        struct peer *peer = &exchange->peers[rank];
        int64_t size = exchange->sizes[shared->ranks + rank];
        if (rank == shared->rank || !size) {
            open_parcel(peer, peer->parcel.bytes, size);
            continue;
        }
        if (used + (size_t)size > inbox->capacity) {
            write_parcels(exchange, first, rank);
            first = rank;
            used = 0;
        }
        bool received = COMMUNICATE(shared, size, Recv, inbox->bytes + used, (int)size, mpi.byte,
                                    rank, TAG, shared->comm, mpi.status_ignore) == 0;
        open_parcel(peer, inbox->bytes + used, received ? size : 0);
        used += (size_t)size;
        intact &= received;
    }
    write_parcels(exchange, first, shared->ranks);
    return intact;
}

static bool deliver(struct exchange *exchange, const struct buffer *inbox)
{
    struct shared *shared = exchange->shared;
    bool intact = true;
    for (int rank = 0; rank < shared->ranks; rank++) {
        struct peer *peer = &exchange->peers[rank];
        int64_t size = exchange->sizes[rank];
        if (rank != shared->rank && size)
            intact &= COMMUNICATE(shared, size, Isend, peer->parcel.bytes, (int)size, mpi.byte,
                                  rank, TAG, shared->comm, &peer->request) == 0;
    }
    intact &= receive_and_write(exchange, inbox);
    for (int rank = 0; rank < shared->ranks; rank++)
        if (exchange->peers[rank].request)
            intact &= mpi.Wait(&exchange->peers[rank].request, mpi.status_ignore) == 0;
    return intact;
}

void exchange_finish(struct exchange *exchange)
{
    struct shared *shared = exchange->shared;
    struct peer *peers = exchange->peers;
    if (!peers)
        return;
    struct buffer inbox = {0};
    bool ready =
        COMMUNICATE(shared, shared->ranks * sizeof(int64_t), Alltoall, exchange->sizes, 1,
                    mpi.int64, exchange->sizes + shared->ranks, 1, mpi.int64, shared->comm) == 0 &&
        reserve_inbox(exchange, &inbox);
    if (any_rank(shared, !ready)) {
        for (int rank = 0; rank < shared->ranks; rank++)
            open_parcel(&peers[rank], peers[rank].parcel.bytes, exchange->sizes[rank]);
        write_parcels(exchange, 0, shared->ranks);
    } else if (!deliver(exchange, &inbox)) {
        for (unsigned index = 0; index < exchange->count; index++) {
            FAIL(write_error, "MPI failed to pass the data between the ranks");
            dataset_fail(exchange->datasets[index]);
        }
    }
    buffer_free(&inbox);
    for (int rank = 0; rank < shared->ranks; rank++)
        buffer_free(&peers[rank].parcel);
    memory_free(peers);
}
