// Runs a job on one scan after another.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <stop_token>

namespace raymill::cli {

/// Goes on past a scan that fails, with a line for it. Ends with a count, which is thrown if any failed or were not
/// reached: as an `InputError` if the inputs alone were at fault.
void run_each(std::span<const std::filesystem::path> inputs, const std::function<void(std::size_t)>& run, bool quiet,
              const std::stop_token& stop);

}  // namespace raymill::cli
