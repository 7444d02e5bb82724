// What must be unchanged for a job to continue another.
#pragma once

#include "io/scan.hpp"
#include "io/write/journal.hpp"

namespace raymill {

/// The version, each option that affects the values, and each input's size and time.
Fields identity_of(const Scan& scan, const ReconJob& job);

/// In words, or empty. Ignores the terms that a job settles later.
std::string differences(const Fields& earlier, const Fields& now);

/// Marks the key of a term that is settled later, such as a centre that was found.
inline constexpr std::string_view settled_mark = "settled ";

}  // namespace raymill
