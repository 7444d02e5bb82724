// Runs a job on one scan after another.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <stop_token>

namespace raymill::cli {

/// Returns false, after a line that says so, if `--resume` found the output already whole.
bool run_unless_whole(const std::function<void()>& run, bool quiet);

/// Goes on past a scan that fails, with a line for it. Ends with a count, which is thrown if any failed or were not
/// reached: as an `InputError` if the inputs alone were at fault.
void run_each(std::span<const std::filesystem::path> inputs, const std::function<void(std::size_t)>& run, bool quiet,
              const std::stop_token& stop);

}  // namespace raymill::cli
