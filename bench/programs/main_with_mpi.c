/* The entry point of the MPI program, and of the serial one for peers that need MPI running. */
#include "support.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int status = run_workload(argc, argv);
    if (status == 0 && rank == 0)
        print_result();
    MPI_Finalize();
    return status;
}
