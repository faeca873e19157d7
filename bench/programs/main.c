/* The entry point of every program that does not use MPI. */
#include "support.h"

int main(int argc, char **argv)
{
    int status = run_workload(argc, argv);
    if (status == 0)
        print_result();
    return status;
}
