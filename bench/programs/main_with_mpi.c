/* The entry point of the MPI program, and of the serial one for peers that need MPI-IO. */
#include "support.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    access_list = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access_list, MPI_COMM_WORLD, MPI_INFO_NULL);
    int status = run_workload(argc, argv);
    if (status == 0 && rank == 0)
        print_result();
    H5Pclose(access_list);
    MPI_Finalize();
    return status;
}
