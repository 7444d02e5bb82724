#include "cluster/module.hpp"

#include <mpi.h>

#include <algorithm>
#include <vector>

namespace {

/// A gather can be neither cancelled nor freed, so one that never ends must keep its buffers.
struct Gather {
  std::vector<char> own;
  std::vector<char> all;
  MPI_Request request = MPI_REQUEST_NULL;
};

}  // namespace

const char* raymill_mpi_join(raymill::Seat* seat) {
  int has_started = 0;
  MPI_Initialized(&has_started);  // It stays true after MPI_Finalize.
  if (has_started != 0) return "this process has started MPI before, and can do so only once";
  int provided = MPI_THREAD_SINGLE;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS) return "MPI failed to start";
  // Since MPI 4, a launcher may choose another handler to start with.
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
  int least_provided = provided;
  MPI_Allreduce(&provided, &least_provided, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (least_provided < MPI_THREAD_FUNNELED) {
    MPI_Finalize();
    return "this MPI does not allow threads (MPI_THREAD_FUNNELED)";
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &seat->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &seat->size);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, seat->rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &seat->local_rank);
  MPI_Comm_size(machine, &seat->local_size);
  MPI_Comm_free(&machine);
  return nullptr;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the request outlives the call.
void* raymill_mpi_start_gather(const void* own, int bytes) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const auto* first = static_cast<const char*>(own);
  auto* gather = new Gather{{first, first + bytes}, std::vector<char>(std::size_t(bytes) * ranks)};
  MPI_Iallgather(gather->own.data(), bytes, MPI_BYTE, gather->all.data(), bytes, MPI_BYTE, MPI_COMM_WORLD,
                 &gather->request);
  return gather;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

bool raymill_mpi_is_done(void* gather, void* all) {
  auto* started = static_cast<Gather*>(gather);
  int is_done = 0;
  MPI_Test(&started->request, &is_done, MPI_STATUS_IGNORE);
  if (is_done == 0) return false;
  std::ranges::copy(started->all, static_cast<char*>(all));
  delete started;
  return true;
}

void raymill_mpi_leave() { MPI_Finalize(); }
