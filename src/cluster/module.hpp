// All that raymill asks of MPI. It lives in a module of its own, so that the program starts where MPI is absent.
#pragma once

namespace raymill {

struct Seat {
  int rank = 0;
  int size = 1;
  int local_rank = 0;  ///< Among the ranks on this machine.
  int local_size = 1;
};

}  // namespace raymill

// Only the thread that joined may call these. An error in MPI ends the whole job, so none returns.
extern "C" {
/// Null, or why this MPI cannot be used. It is then left as it was, or ended.
const char* raymill_mpi_join(raymill::Seat* seat);

/// Begins to give every rank the `bytes` of each. One gather runs at a time.
void* raymill_mpi_start_gather(const void* own, int bytes);

/// True once, when the gather is done and `all` holds its result.
bool raymill_mpi_is_done(void* gather, void* all);

/// Waits for all ranks. No gather may be running.
void raymill_mpi_leave();
}
