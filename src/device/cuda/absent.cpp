// Stands in for the CUDA back end in a build without it.
#include "core/fail.hpp"
#include "device/cuda/callers_stream.hpp"
#include "device/cuda/cuda_device.hpp"
#include "device/cuda/held.hpp"
#include "device/cuda/unpack.hpp"

namespace raymill::cuda {

std::vector<DeviceInfo> describe() { return {{.id = "cuda", .state = "absent", .problem = "this build has no CUDA"}}; }

std::vector<Held> held_gpus() { return {}; }

void settle_callers_stream(int /*gpu*/, void* /*stream*/) {}

bool unpack(const Parcel& /*parcel*/, Queue& /*queue*/) { return false; }

void add_usage(std::vector<DeviceInfo>& /*gpus*/) {}

std::string bus_address_of(int /*ordinal*/) { return {}; }

std::shared_ptr<Device> open_device(int /*ordinal*/, int /*greatest_capability*/) {
  fail("{}", describe().front().problem);
}

}  // namespace raymill::cuda
