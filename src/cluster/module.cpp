#include "cluster/module.hpp"

#include <mpi.h>

namespace {

struct Gather {
  MPI_Request request = MPI_REQUEST_NULL;
};

}  // namespace

void raymill_mpi_join(raymill::Seat* seat) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &seat->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &seat->size);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, seat->rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &seat->local_rank);
  MPI_Comm_size(machine, &seat->local_size);
  MPI_Comm_free(&machine);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the request outlives the call.
void* raymill_mpi_start_gather(const void* own, int bytes, void* all) {
  auto* gather = new Gather;
  MPI_Iallgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, MPI_COMM_WORLD, &gather->request);
  return gather;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

bool raymill_mpi_is_done(void* gather) {
  auto* started = static_cast<Gather*>(gather);
  int is_done = 0;
  MPI_Test(&started->request, &is_done, MPI_STATUS_IGNORE);
  if (is_done != 0) delete started;
  return is_done != 0;
}

void raymill_mpi_leave() { MPI_Finalize(); }
