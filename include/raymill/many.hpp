// One reconstruction job, applied to many scans.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "raymill/error.hpp"
#include "raymill/recon.hpp"

namespace raymill {

/// `RunOptions::resume` found that this very job has already made its output.
class AlreadyWhole : public InputError {
 public:
  using InputError::InputError;
};

/// Fills in `{name}`, the input's name without its extension, and `{folder}`, that of the folder it is in.
std::filesystem::path fill_pattern(const std::filesystem::path& pattern, const std::filesystem::path& input);

/// The job for one input, with the patterns in its output and preview filled in.
ReconJob job_for(ReconJob job, const std::filesystem::path& input);

/// Whether the input is a PyHST parameter file, which names its own output.
bool is_pyhst_file(const std::filesystem::path& input);

/// Throws an `InputError` if two of the jobs would write one file, or one would replace a file that any reads.
/// `reports` is empty, or names a further output of each. A fault in one job alone is left for it to meet.
void check_together(std::span<const ReconJob> jobs, std::span<const std::filesystem::path> reports = {});

}  // namespace raymill
