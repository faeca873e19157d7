/* Runs seeded sequences of HDF5 calls natively and under the connector, and compares all that they
 * observe. Sequences run in a child process, so that a crash or a hang is shrunk like a difference.
 */
#include "check.h"
#include "child.h"
#include "reentry.h"
#include "scratch.h"
#include "sequence.h"
#include "tally.h"

#include <getopt.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: differential [OPTION]... FIRST_SEED [COUNT]\n"
    "  --options TEXT   compare under these connector options only; \"native\" checks the test\n"
    "  --bytes N        make each dataset about this large (default: mostly a few KiB)\n"
    "  --reentry        make some of the calls from inside a file driver or a filter\n"
    "  --failures N     stop after N failures (default 3)\n"
    "  --steps LIST     run one seed in this process, printing its calls; LIST is \"all\", or the\n"
    "                   steps that a failure printed\n";

enum {
    DEFAULTS,
    TINY_BUDGET,
    NO_WAITING,
    VARIANTS,
    REFERENCE = -1,
    HANG_SECONDS = 120,
    SEQUENCES_TO_JUDGE_REACH = 500,
    SEQUENCES_TO_JUDGE_REENTRY = 50
};

static const char *variants[VARIANTS] = {"", "budget=64KiB", "max_age=0"};
static int variant_count = VARIANTS;
static uint64_t dataset_bytes;
static bool with_reentry;

/* Shared with the child: where it is, and what it has counted. */
static struct progress {
    uint64_t seed;
    int variant;
    struct counters sums[VARIANTS];
    struct firings firings[VARIANTS];
} * progress;

static struct sequence generate(uint64_t seed)
{
    struct sequence sequence = sequence_generate(seed, dataset_bytes);
    if (with_reentry)
        sequence_add_reentry(&sequence);
    return sequence;
}

static void run_variant(const struct sequence *sequence, int variant)
{
    progress->variant = variant;
    if (variant == REFERENCE) {
        firings = NULL;
        trace_record();
        sequence_run(sequence, NULL);
        return;
    }
    tally = &progress->sums[variant];
    firings = &progress->firings[variant];
    trace_compare();
    sequence_run(sequence, strcmp(variants[variant], "native") == 0 ? NULL : variants[variant]);
}

/* For LeakSanitizer: after a failed open HDF5 tries the plugins in the path, and leaks a name. */
const char *__lsan_default_suppressions(void)
{
    return "leak:H5PL__path_table_iterate";
}

static void start_hdf5(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    types_create();
}

static void run_one(const struct sequence *sequence, int variant, bool aloud)
{
    start_hdf5();
    narrating = aloud && variant == REFERENCE;
    run_variant(sequence, REFERENCE);
    narrating = aloud;
    if (variant != REFERENCE)
        run_variant(sequence, variant);
}

static void run_range(uint64_t first, uint64_t end)
{
    start_hdf5();
    for (progress->seed = first; progress->seed < end; progress->seed++) {
        struct sequence sequence = generate(progress->seed);
        alarm(HANG_SECONDS);
        for (int variant = REFERENCE; variant < variant_count; variant++)
            run_variant(&sequence, variant);
    }
}

/* Like fork, but the parent waits, and gets the child's wait status. */
static bool fork_and_wait(int *status)
{
    fflush(stdout);
    pid_t child = (pid_t)MUST(fork());
    if (child != 0)
        MUST(waitpid(child, status, 0));
    return child == 0;
}

static bool fails(const struct sequence *sequence, int variant, bool aloud)
{
    int status;
    if (fork_and_wait(&status)) {
        alarm(HANG_SECONDS / 10);
        if (!aloud)
            close(STDERR_FILENO);
        run_one(sequence, variant, aloud);
        _exit(EXIT_SUCCESS);
    }
    if (aloud && WIFSIGNALED(status))
        printf("  KILLED: %s\n", strsignal(WTERMSIG(status)));
    return status != 0 && progress->variant == variant;
}

static void minimise(struct sequence *sequence, int variant)
{
    for (bool smaller = true; smaller;) {
        smaller = false;
        for (int i = sequence->length - 1; i >= 0; i--) {
            int *count = &sequence->steps[i].count, before = *count;
            for (*count = 0; *count < before && !fails(sequence, variant, false);)
                *count += 1 + *count / 4;
            *count = MIN(*count, before);
            smaller |= *count < before;
        }
    }
}

static void report_failure(uint64_t first, int status)
{
    struct progress failed = *progress;
    struct sequence sequence = generate(failed.seed);
    const char *options = failed.variant == REFERENCE ? "native" : variants[failed.variant];
    printf("FAILED: seed %" PRIu64 " with \"%s\", wait status %#x\n", failed.seed, options, status);
    if (fails(&sequence, failed.variant, false)) {
        minimise(&sequence, failed.variant);
        fails(&sequence, failed.variant, true);
        printf("  to repeat: differential%s --bytes %" PRIu64 " --options '%s' --steps ",
               with_reentry ? " --reentry" : "", dataset_bytes, options);
        for (int i = 0; i < sequence.length; i++)
            if (sequence.steps[i].count)
                printf("%dx%d,", i, sequence.steps[i].count);
        printf(" %" PRIu64 "\n", failed.seed);
    } else {
        printf("  only after others; repeat with the operands %" PRIu64 " %" PRIu64 "\n", first,
               failed.seed - first + 1);
    }
    *progress = failed;
}

static int compare_range(uint64_t first, uint64_t end, int most_failures)
{
    int failures = 0, status;
    for (; first < end && failures < most_failures; first = progress->seed + 1) {
        if (fork_and_wait(&status)) {
            run_range(first, end);
            exit(EXIT_SUCCESS);
        }
        if (status == 0)
            break;
        failures++;
        if (progress->seed == end) {
            printf("FAILED: at exit, wait status %#x\n", status);
            break;
        }
        report_failure(first, status);
    }
    return failures;
}

static int replay(uint64_t seed, const char *list)
{
    struct sequence sequence = generate(seed);
    for (int i = 0; i < sequence.length && strcmp(list, "all") != 0; i++)
        sequence.steps[i].count = 0;
    for (char *rest; *list >= '0' && *list <= '9'; list = rest + (*rest == ',')) {
        unsigned long index = strtoul(list, &rest, 10);
        if (index >= (unsigned long)sequence.length || *rest != 'x')
            return fputs(usage, stderr), 1;
        sequence.steps[index].count = (int)strtol(rest + 1, &rest, 10);
    }
    run_one(&sequence, 0, true);
    return 0;
}

static int misses(bool condition, const char *what)
{
    if (!condition)
        printf("FAILED: the sequences do not reach the connector's buffers: %s\n", what);
    return !condition;
}
#define MISSES(condition) misses(condition, #condition)

/* Equal results prove little unless writes were pending when the observers came. */
static int judge_reach(uint64_t sequences)
{
    const struct counters *usual = &progress->sums[DEFAULTS];
    uint64_t writes = usual->count[COUNT_WRITES_IN], often = sequences / 50;
    uint64_t drains = 0;
    for (int reason = 0; reason < DRAIN_REASONS; reason++)
        drains += usual->drains[reason];
    int missed = MISSES(tally_buffered(usual) > writes / 2);
    missed += MISSES(tally_buffered(usual) > 5 * drains);
    missed += MISSES(usual->count[COUNT_WRITES_OUT] < writes * 4 / 5);
    missed += MISSES(usual->count[COUNT_CHUNKS_COMPRESSED] > often);
    missed += MISSES(usual->drains[DRAIN_READ] > often);
    missed += MISSES(usual->drains[DRAIN_QUERY] > often);
    missed += MISSES(usual->drains[DRAIN_FLUSH] > often);
    missed += MISSES(usual->drains[DRAIN_SHRINK] > often);
    missed += MISSES(usual->drains[DRAIN_ORDER] > often);
    missed += MISSES(progress->sums[TINY_BUDGET].drains[DRAIN_BUDGET] > often);
    return missed + MISSES(progress->sums[NO_WAITING].count[COUNT_WRITES_OUT] > writes * 4 / 5);
}

/* Likewise, a hook that only ever runs after its call tests nothing. */
static int judge_reentry(uint64_t sequences)
{
    const struct firings *usual = &progress->firings[DEFAULTS];
    int missed = MISSES(usual->over_buffers[IN_DRIVER] > sequences / 10);
    missed += MISSES(usual->over_buffers[IN_FILTER] > sequences / 10);
    for (int variant = 0; variant < VARIANTS; variant++)
        for (int site = 0; site < HOOK_SITES; site++)
            missed += MISSES(progress->firings[variant].inside[site] > sequences / 10);
    return missed;
}

static int compare(uint64_t first, uint64_t count, int most_failures)
{
    int failures = compare_range(first, first + count, most_failures);
    for (int variant = 0; variant < variant_count; variant++) {
        printf("\"%s\":", variants[variant]);
        tally_print(&progress->sums[variant]);
        if (with_reentry)
            firings_print(&progress->firings[variant]);
    }
    if (!failures && variant_count == VARIANTS && with_reentry &&
        count >= SEQUENCES_TO_JUDGE_REENTRY)
        failures = judge_reentry(count);
    if (!failures && variant_count == VARIANTS && !dataset_bytes &&
        count >= SEQUENCES_TO_JUDGE_REACH)
        failures = judge_reach(count);
    printf("seeds %" PRIu64 " to %" PRIu64 ": %d failed\n", first,
           MIN(progress->seed, first + count - 1), failures);
    return failures;
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

int main(int argc, char **argv)
{
    static const struct option flags[] = {
        {"options", required_argument, NULL, 'o'}, {"failures", required_argument, NULL, 'f'},
        {"bytes", required_argument, NULL, 'b'},   {"steps", required_argument, NULL, 's'},
        {"reentry", no_argument, NULL, 'r'},       {0}};
    const char *steps = NULL;
    uint64_t first, count = 1, most_failures = 3;
    bool valid = true;
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == 'o')
            variants[0] = optarg, variant_count = 1;
        else if (flag == 'b')
            valid &= parse_number(optarg, &dataset_bytes) && dataset_bytes <= 1 << 30;
        else if (flag == 'r')
            with_reentry = true;
        else if (flag == 's')
            steps = optarg;
        else
            valid &= flag == 'f' && parse_number(optarg, &most_failures);
    }
    int operands = argc - optind;
    if (!valid || operands < 1 || operands > 2 || !parse_number(argv[optind], &first) ||
        (operands == 2 && !parse_number(argv[optind + 1], &count)) || !count || !most_failures)
        return fputs(usage, stderr), 2;

    /* Each file open takes large blocks, and giving them back to the system doubles the time. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    unsetenv("HDF5_VOL_CONNECTOR");
    progress = shared_memory(sizeof *progress);
    scratch_enter_under("/dev/shm");
    int failures = steps ? replay(first, steps) : compare(first, count, (int)most_failures);
    scratch_leave();
    return failures != 0;
}
