#pragma once

#include <cuda_runtime_api.h>

#include <string>

struct CUctx_st;

namespace raymill::cuda {

/// A share in one GPU's primary context, which the host program's own CUDA code uses too.
class Context {
 public:
  explicit Context(int ordinal);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Makes the context current on this thread. `cudaSetDevice` would not do: restoring "device 0" on a thread that
  /// had none opens that GPU, which may be someone else's.
  class Scope {
   public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
  };

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] std::string id() const { return "cuda:" + std::to_string(ordinal_); }

  /// Throws unless `status` is success. `doing` completes "failed while ...".
  void check(cudaError_t status, const char* doing) const;

 private:
  int ordinal_;
  int handle_ = 0;
  CUctx_st* context_ = nullptr;
};

}  // namespace raymill::cuda
