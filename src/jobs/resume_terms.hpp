// What must be unchanged for a job to continue another.
#pragma once

#include "io/scan.hpp"
#include "io/write/destination.hpp"
#include "io/write/journal.hpp"

namespace raymill {

/// The version, each option that affects the values, and each input's size and time.
Fields identity_of(const Scan& scan, const ReconJob& job);

/// In words, or empty. Ignores the terms that a job settles later.
std::string differences(const Fields& earlier, const Fields& now);

/// Stored with an output of so many `files`, to show which job made it.
std::string fingerprint_of(const Fields& identity, std::size_t files);

/// Whether all of the output's files are in place, and carry this job's fingerprint.
bool is_made_by(const Fields& identity, const Destination& destination);

/// Marks the key of a term that is settled later, such as a centre that was found.
inline constexpr std::string_view settled_mark = "settled ";

}  // namespace raymill
