#include "sequence.h"

#include "reentry.h"
#include "steps.h"

#define WRITING(name, weight) {weight, .burst = (name)},
#define DATASET(name, weight) {weight, .on_dataset = (name)},
#define NAME(name, weight) {weight, .on_name = (name)},
static const struct kind {
    unsigned weight;
    void (*burst)(struct handle *, int);
    void (*on_dataset)(struct handle *);
    void (*on_name)(int);
} kinds[] = {NAME_STEPS(NAME) WRITING_STEPS(WRITING) DATASET_STEPS(DATASET)};

enum {
    KIND_CREATE = 0,
    LARGE_BYTES = 3 << 20
};

static struct setting any_setting(void)
{
    static const H5F_close_degree_t degrees[] = {H5F_CLOSE_DEFAULT, H5F_CLOSE_DEFAULT,
                                                 H5F_CLOSE_WEAK, H5F_CLOSE_SEMI, H5F_CLOSE_STRONG};
    static const H5F_libver_t formats[] = {H5F_LIBVER_EARLIEST, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18,
                                           H5F_LIBVER_LATEST, H5F_LIBVER_LATEST};
    struct setting setting = {0};
    setting.driver = !one_in(5) ? DRIVER_SEC2 : one_in(3) ? DRIVER_FAMILY : DRIVER_CORE;
    setting.format = ONE_OF(formats);
    setting.degree = ONE_OF(degrees);
    setting.no_sieve = one_in(8);
    setting.small_cache = one_in(8);
    setting.frees_space = !one_in(4);
    setting.bytes = one_in(150) ? LARGE_BYTES : one_in(12) ? 96 << 10 : 256U << below(6);
    return setting;
}

/* Each sequence favours a few kinds of step, so that rare ones also meet each other. */
static int any_kind(uint64_t favoured)
{
    for (;;) {
        int kind = (int)below(COUNT_OF(kinds));
        if (below(20) < kinds[kind].weight + (favoured >> kind & 1) * 6)
            return kind;
    }
}

struct sequence sequence_generate(uint64_t seed, size_t bytes)
{
    reseed(seed);
    struct sequence sequence = {.seed = seed, .setting = any_setting()};
    sequence.setting.flush_callback = seed % 2;
    if (bytes)
        sequence.setting.bytes = bytes;
    sequence.length = (int)between(8, sequence.setting.bytes >= LARGE_BYTES ? 12 : 28);
    uint64_t favoured = 0;
    for (int i = 0; i < 4; i++)
        favoured |= UINT64_C(1) << below(COUNT_OF(kinds));
    int names = one_in(3) ? NAMES : SECOND_FILE, target = (int)below(names);
    bool seen[NAMES] = {false}, after_burst = true;
    for (int i = 0; i < sequence.length; i++) {
        if (one_in(6))
            target = (int)below(names);
        int kind = seen[target] ? any_kind(favoured) : KIND_CREATE;
        if (kind != KIND_CREATE && !kinds[kind].burst && !after_burst)
            kind = any_kind(favoured);
        seen[target] = true;
        after_burst = kinds[kind].burst;
        int count = after_burst ? (int)between(2, one_in(10) ? 48 : 12) : 1;
        sequence.steps[i] = (struct step){kind, target, count, random_bits(), 0};
    }
    return sequence;
}

void sequence_add_reentry(struct sequence *sequence)
{
    reseed(~sequence->seed);
    for (int i = 0; i < sequence->length; i += 1 + sequence->steps[i].hooked) {
        int wanted = (int)between(1, 4);
        if (kinds[sequence->steps[i].kind].burst && one_in(2))
            sequence->steps[i].hooked = MIN(wanted, sequence->length - 1 - i);
    }
}

static void run_step(const struct step *step)
{
    if (!step->count)
        return;
    const struct kind *kind = &kinds[step->kind];
    reseed(step->seed);
    if (kind->on_name) {
        kind->on_name(step->target);
        return;
    }
    struct handle *handle = handle_for(step->target);
    if (handle && kind->burst)
        kind->burst(handle, step->count);
    else if (handle)
        kind->on_dataset(handle);
}

static const struct step *current;

static void run_current(void)
{
    run_step(current);
}

static void run_hooked(void)
{
    for (int i = 1; i <= current->hooked; i++)
        run_step(current + i);
}

/* Shrinking may have left out the whole group. */
static bool needs_hook(const struct step *step)
{
    int count = 0;
    for (int i = 0; i <= step->hooked; i++)
        count += step[i].count;
    return step->hooked && count;
}

void sequence_run(const struct sequence *sequence, const char *options)
{
    static const char *const drivers[] = {"sec2", "core", "family"};
    static const char *const degrees[] = {"default", "weak", "semi", "strong"};
    const struct setting *setting = &sequence->setting;
    SAY("%s driver, oldest format %d, close degree %s%s%s%s", drivers[setting->driver],
        setting->format, degrees[setting->degree], setting->no_sieve ? ", no sieve buffer" : "",
        setting->small_cache ? ", small chunk cache" : "",
        setting->flush_callback ? ", flush callback" : "");
    world_begin(setting, options);
    for (int i = 0; i < sequence->length; i += 1 + current->hooked) {
        current = &sequence->steps[i];
        if (needs_hook(current))
            reenter(current->seed, run_current, run_hooked);
        else
            run_current();
    }
    reseed(sequence->seed);
    world_end();
    observe_text("the end", "");
}
