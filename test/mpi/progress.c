/* Run where one-sided access needs its target to call MPI, as over TCP. A lone read must not wait
 * for that, so the default forwards. mpi=relaxed takes the risk. */
#include "sheet.h"

#include <stdio.h>
#include <unistd.h>

static void read_while_the_others_stay_outside(void)
{
    struct file *file = file_start(DEFAULTS);
    file->deferring = false;
    struct sheet *sheet = sheet_primed(file, &shapes[0]);
    char marker[64];
    MUST(snprintf(marker, sizeof marker, "%s.read", file->path));
    if (file->rank == 0) {
        sheet_check(sheet, "a lone read");
        MUST(link(file->path, marker));
    }
    while (access(marker, F_OK) != 0)
        sleep_ms(1);
    EXPECT(counter(file->id, "forwards.progress") == PRIMED_ROWS, "the reason is missing");
    file_finish(file);
}

int main(void)
{
    harness_start();
    case_begin("exact");
    read_while_the_others_stay_outside();
    read_while_the_others_stay_outside();
    case_begin("relaxed");
    struct file *file = file_start("mpi=relaxed");
    sheet_check_in_turn(sheet_primed(file, &shapes[0]));
    file_finish(file);
    return harness_finish();
}
