/* With an MPI that it does not know, the connector forwards, and says so once. */
#include "sheet.h"
#include "spy.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void write_a_file(void)
{
    struct file *file = file_start(DEFAULTS);
    file->deferring = false;
    sheet_check_in_turn(sheet_primed(file, &shapes[0]));
    EXPECT(counter(file->id, "forwards.mpi") == PRIMED_ROWS, "the reason is missing");
    file_finish(file);
}

int main(void)
{
    spy.library_version = "Acme Message Passing 9.1\nbuilt on Tuesday";
    harness_start();
    case_begin("unknown MPI");
    FILE *captured = tmpfile();
    MUST(captured ? 0 : -1);
    int original = (int)MUST(dup(STDERR_FILENO));
    MUST(dup2(fileno(captured), STDERR_FILENO));
    write_a_file();
    write_a_file();
    MUST(dup2(original, STDERR_FILENO));
    EXPECT(spy.connector.calls == 0, "the connector communicated");

    char line[1024];
    int lines = 0;
    rewind(captured);
    for (; fgets(line, sizeof line, captured); lines++)
        EXPECT(strstr(line, "coalesce") && strstr(line, "MPI"), "unclear: %s", line);
    EXPECT(lines <= 1, "%d lines on stderr", lines);
    EXPECT(world_rank > 0 || lines > 0, "nothing on stderr");
    return harness_finish();
}
