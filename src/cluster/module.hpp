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

// Only the thread that joined may call these. An error in MPI ends the whole job, as is its default.
extern "C" {
void raymill_mpi_join(raymill::Seat* seat);

/// Begins to give every rank the `bytes` of each. One gather runs at a time, and keeps both buffers until it is done.
void* raymill_mpi_start_gather(const void* own, int bytes, void* all);

/// True once, when the gather is done.
bool raymill_mpi_is_done(void* gather);

void raymill_mpi_leave();
}
