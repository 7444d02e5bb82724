#pragma once

#include <gtest/gtest.h>

// This decides which sets Highway offers.
#include "device/cpu/simd.hpp"
// After simd.hpp.
#include <hwy/targets.h>

namespace raymill::test {

/// Runs `check` with the CPU kernels that each lesser processor would get, as well as this one's.
template <class Check>
void for_each_instruction_set(const Check& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace raymill::test
