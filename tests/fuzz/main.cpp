// libFuzzer's entry points. RAYMILL_FUZZ names the harness; tests/fuzz/run.sh runs them all.
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <set>

#include "fuzz/parsers.hpp"
#include "io/file.hpp"
#include "raymill/error.hpp"
#include "support/files.hpp"

namespace raymill::fuzz {
namespace {

namespace fs = std::filesystem;

/// libFuzzer's own limit is on the wall clock, which a busy machine would break. Unoptimised code needs this much.
constexpr std::clock_t most_cpu_time = 5 * CLOCKS_PER_SEC;

class Harness {
 public:
  Harness() : parsers_(file_parsers()), must_accept_(std::getenv("RAYMILL_FUZZ_SEEDS") != nullptr) {
    std::ranges::move(request_parsers(), std::back_inserter(parsers_));
    std::set<std::string_view> names;
    for (const Parser& parser : parsers_) names.insert(parser.harness);
    const char* const wanted = std::getenv("RAYMILL_FUZZ");
    if (wanted == nullptr || !names.contains(wanted)) {
      fmt::print("{}\n", fmt::join(names, "\n"));
      std::exit(wanted == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    std::erase_if(parsers_, [&](const Parser& parser) { return parser.harness != wanted; });
  }

  /// False if the input is of no use.
  [[nodiscard]] bool run(std::string_view input) const {
    const std::size_t line_end = input.find('\n');
    const auto parser = std::ranges::find(parsers_, input.substr(0, line_end), &Parser::name);
    if (line_end == input.npos || parser == parsers_.end() ||
        (parser->names_files && input.find_first_of("/\\") != input.npos)) {
      expect(!must_accept_, "a seed reaches its parser");
      return false;
    }
    input.remove_prefix(line_end + 1);
    enter_folder(*parser, input);
    const std::clock_t start = std::clock();
    try {
      parser->read(input);
    } catch (const InputError& error) {
      expect(!must_accept_, error.what());
    }
    expect(std::clock() - start < most_cpu_time, "a small input takes little time");
    return true;
  }

 private:
  void enter_folder(const Parser& parser, std::string_view input) const {
    const fs::path folder = scratch_ / parser.name;
    fs::create_directories(folder);
    fs::current_path(folder);
    for (const fs::path file : parser.files) {
      fs::remove(file);
      if (input.empty()) continue;
      const std::string_view contents = input.substr(0, input.find(seam));
      input.remove_prefix(std::min(contents.size() + seam.size(), input.size()));
      if (file.has_parent_path()) fs::create_directories(file.parent_path());
      write_file(file, contents);
    }
  }

  std::vector<Parser> parsers_;
  bool must_accept_;
  test::TempFolder scratch_;
};

const Harness& harness() {
  static const Harness only;
  return only;
}

}  // namespace

void expect(bool truth, const char* what) {
  if (truth) return;
  fmt::print(stderr, "not as expected: {}\n", what);
  std::abort();
}

}  // namespace raymill::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  raymill::fuzz::harness();
  // At its limit of CPU time, libFuzzer is to finish the input and print its counts.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
  return raymill::fuzz::harness().run({bytes, count}) ? 0 : -1;
}
