#include "many.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "console.hpp"
#include "raymill/many.hpp"

namespace raymill::cli {

bool run_unless_whole(const std::function<void()>& run, bool quiet) {
  try {
    run();
    return true;
  } catch (const AlreadyWhole& error) {
    Console(quiet).result(error.what());
    return false;
  }
}

void run_each(std::span<const std::filesystem::path> inputs, const std::function<void(std::size_t)>& run, bool quiet,
              const std::stop_token& stop) {
  std::vector<std::string> failed;
  std::size_t skipped = 0;
  bool only_bad_input = true;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    try {
      if (stop.stop_requested()) throw Cancelled();
      if (!run_unless_whole([&] { run(at); }, quiet)) ++skipped;
      std::fflush(stdout);
    } catch (const Cancelled& cancelled) {
      const std::string_view message = cancelled.what();
      const std::string_view advice = message.substr(std::min(message.find(';'), message.size()));
      throw Error(fmt::format("cancelled at {}, after {} of {} scans were done and {} failed{}", inputs[at].string(),
                              at - failed.size(), inputs.size(), failed.size(),
                              message == Cancelled().what() ? "" : advice));
    } catch (const std::exception& error) {
      only_bad_input &= dynamic_cast<const InputError*>(&error) != nullptr;
      failed.push_back(inputs[at].string());
      Console(quiet).note(fmt::format("raymill: {} failed: {}", failed.back(), error.what()));
    }
  }
  std::string count = fmt::format("{} of {} scans done", inputs.size() - failed.size(), inputs.size());
  if (skipped > 0) count += fmt::format(" ({} skipped)", skipped);
  if (failed.empty()) {
    Console(quiet).result(count);
    return;
  }
  const std::string message = fmt::format("{}; {} failed: {}", count, failed.size(), fmt::join(failed, ", "));
  if (only_bad_input) throw InputError(message);
  throw Error(message);
}

}  // namespace raymill::cli
