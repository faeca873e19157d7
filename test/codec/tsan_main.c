/* Criterion's sandbox maps memory at addresses that ThreadSanitizer reserves, so under it each test
 * runs in a plain child process. A failed assertion finds no runner there and ends the child. */
#include <criterion/criterion.h>
#include <criterion/internal/ordered-set.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* By default the sanitizer ends a forked child that starts a thread. */
const char *__tsan_default_options(void) /* NOLINT: the sanitizer chose the name */
{
    return "die_after_fork=0:halt_on_error=1";
}

/* These replace the library's, which report to the runner. */
void criterion_internal_test_setup(void)
{
}

void criterion_internal_test_main(void (*body)(void))
{
    body();
}

void criterion_internal_test_teardown(void)
{
}

static bool passes(const struct criterion_test_extra_data *suite, const struct criterion_test *test)
{
    pid_t child = fork();
    if (child == 0) {
        if (suite->init)
            suite->init();
        test->test();
        suite->fini();
        exit(0);
    }
    int status = -1;
    bool passed = waitpid(child, &status, 0) == child && status == 0;
    fprintf(stderr, "%s/%s: wait status %d\n", test->category, test->name, status);
    return passed;
}

int main(void)
{
    struct criterion_test_set *tests = criterion_initialize();
    size_t passed = 0, expected = tests->tests;
    FOREACH_SET(struct criterion_suite_set * suite, tests->suites)
    {
        FOREACH_SET(struct criterion_test * test, suite->tests)
        {
            passed += passes(suite->suite.data, test);
        }
    }
    criterion_finalize(tests);
    return passed == 0 || passed != expected;
}
