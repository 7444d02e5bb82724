#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "device/opencl/fft.hpp"
#include "device/opencl/memory.hpp"
#include "device/opencl/programs.hpp"

namespace raymill::opencl {

class OpenClQueue final : public Queue {
 public:
  OpenClQueue(const Context& context, const Memory& memory, Programs& programs)
      : context_(context), memory_(memory), programs_(programs), handle_(context.make_queue()) {}

  /// Host memory other than staging is done with when this returns, as on CUDA.
  void copy(const ConstArray& from, const Array& to) override;
  void zero(void* data, Index bytes) override;
  void submit(const std::function<void()>& work, const std::stop_token& stop) override;
  void follow(const ConstArray& /*array*/) override {}
  void wait() override;
  double timed(const std::function<void()>& work) override;

  /// Waits, and leaves any failure for the next call to report.
  void drain() const noexcept { api().clFinish(handle()); }

  // For launches, and for libraries that make their own.
  [[nodiscard]] cl_command_queue handle() const { return handle_.get(); }
  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] Programs& programs() const { return programs_; }
  [[nodiscard]] Location locate(const void* address) const { return memory_.locate(address); }
  [[nodiscard]] FftPlans& fft_plans() { return fft_plans_; }

  /// This queue's own, since two threads cannot set one kernel's arguments.
  cl_kernel kernel(const Code& code, const char* name);

 private:
  /// One end of a copy: runs that lie `pitch` bytes apart, on the host or in a buffer.
  struct Side {
    std::byte* host;
    Location device;
    std::size_t pitch;

    [[nodiscard]] Side at(std::size_t run) const;
    [[nodiscard]] bool is_rectangle(std::size_t run_bytes) const;
  };

  [[nodiscard]] Side side_of(const ConstArray& array, Index row) const;
  void copy_runs(const Side& from, const Side& to, std::size_t run_bytes, std::size_t runs) const;
  [[nodiscard]] cl_int copy_run(const Side& from, const Side& to, std::size_t bytes) const;
  [[nodiscard]] cl_int copy_rectangle(const Side& from, const Side& to, std::size_t run_bytes, std::size_t runs) const;

  const Context& context_;
  const Memory& memory_;
  Programs& programs_;
  Owned<cl_command_queue> handle_;
  Owned<cl_event> last_wait_;
  std::map<std::tuple<Code, std::string>, Owned<cl_kernel>, std::less<>> kernels_;
  FftPlans fft_plans_;
};

/// The caller knows that the queue is OpenCL's.
inline OpenClQueue& opencl_queue(Queue& queue) { return static_cast<OpenClQueue&>(queue); }

}  // namespace raymill::opencl
