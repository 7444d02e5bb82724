#include "many.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "console.hpp"
#include "raymill/error.hpp"

namespace raymill::cli {

void run_each(std::span<const std::filesystem::path> inputs, const std::function<void(std::size_t)>& run, bool quiet,
              const std::stop_token& stop) {
  std::vector<std::string> failed;
  bool only_bad_input = true;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    try {
      if (stop.stop_requested()) throw Cancelled();
      run(at);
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
  const std::string count = fmt::format("{} of {} scans done", inputs.size() - failed.size(), inputs.size());
  if (failed.empty()) {
    Console(quiet).result(count);
    return;
  }
  const std::string message = fmt::format("{}; {} failed: {}", count, failed.size(), fmt::join(failed, ", "));
  if (only_bad_input) throw InputError(message);
  throw Error(message);
}

}  // namespace raymill::cli
