// The parsers of options, and of what the daemon and the viewer are sent. No socket is opened.
#include <httplib.h>

#include "cli/rtk_arguments.hpp"
#include "fuzz/parsers.hpp"
#include "io/npy.hpp"
#include "io/words.hpp"
#include "raymill/hog_jobs.hpp"
#include "raymill/registration.hpp"
#include "server/request.hpp"
#include "viewer/http.hpp"
#include "viewer/session.hpp"

namespace raymill::fuzz {
namespace {

/// Stored options and the viewer's command rely on what is printed being taken back.
void print_and_parse(const Options& options) {
  for (const Option& option : options) {
    const std::optional<std::string> text = option.print();
    try {
      if (text) option.parse(*text);
    } catch (const InputError& error) {
      expect(false, error.what());
    }
  }
}

template <class Job>
void config(std::string_view /*input*/) {
  Job job;
  const Options options = options_of(job);
  load_config("file", options);
  print_and_parse(options);
}

/// A word a line.
void rtk_flags(std::string_view input) {
  RtkFdkJob job;
  Presentation presentation;
  cli::Command command{.options = options_of(job)};
  std::ranges::move(rtk_options_of(presentation), std::back_inserter(command.options));
  const std::vector<std::string> words = split(input.substr(0, input.find(seam)), "\n");
  std::vector<const char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), [](const std::string& word) { return word.c_str(); });
  if (cli::parse_rtk_arguments(arguments, command)) print_and_parse(command.options);
}

void daemon_request(std::string_view input) {
  const server::Request request = server::parse_request(input);
  const std::string passed_on = server::text_of(server::to_exact(request.arguments));
  expect(server::from_exact(server::Json::parse(passed_on)) == request.arguments, "the worker gets the same words");
  expect(server::printable(input).find('\n') == std::string::npos, "a name cannot forge a line of the log");
}

ViewJob small_scan() {
  const Shape shape{8, 2, 16};
  write_file("scan.npy", npy_header(shape, DataType::uint8) + std::string(count_of(shape), 'a'));
  return {.recon = {.scan = {.input = "scan.npy", .angles = AngleSpan{0, 180}, .flat_level = 200},
                    .run = {.devices = "cpu"}}};
}

/// The method, the path, the query, and then each header's name and value: one a line.
void viewer_request(std::string_view input) {
  static viewer::Session session(Engine(), small_scan(), {});
  const std::vector<std::string> lines = split(input, "\n");
  if (lines.size() < 3) return;
  httplib::Request request;
  request.method = lines[0];
  request.path = lines[1];
  httplib::detail::parse_query_text(lines[2], request.params);
  for (std::size_t at = 4; at < lines.size(); at += 2) request.headers.emplace(lines[at - 1], lines[at]);
  // A full run would go on in the background, beyond its input.
  if (request.method == "POST" && request.path == "/api/run") return;
  viewer::answer(request, "token", [](const viewer::Request& asked) { return session.answer(asked); });
}

}  // namespace

std::vector<Parser> request_parsers() {
  return {
      {"options", "recon", {"file"}, config<ReconJob>},
      {"options", "center", {"file"}, config<CenterJob>},
      {"options", "simulate", {"file"}, config<ConeSimulation>},
      {"options", "register", {"file"}, config<RegisterJob>},
      {"options", "detect", {"file"}, config<HogDetectJob>},
      {"options", "train", {"file"}, config<HogTrainJob>},
      {"options", "serve", {"file"}, config<ServeOptions>},
      {"rtkfdk", "flags", {"words", "config"}, rtk_flags, true},
      {"daemon", "request", {}, daemon_request},
      {"viewer", "http", {}, viewer_request},
  };
}

}  // namespace raymill::fuzz
