// `raymill serve` and `raymill jobs`.
#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <sstream>

#include "../cli/console.hpp"
#include "address.hpp"
#include "client.hpp"
#include "server.hpp"
#include "supervisor.hpp"

namespace raymill::server {
namespace {

std::string line_for(const Json& job) {
  constexpr std::size_t widest = 200;
  std::string state = job.at("state");
  if (job.contains("progress")) {
    const Json& progress = job["progress"];
    state += fmt::format(" {:.0f}%", 100 * progress.value("done", 0.0) / std::max(progress.value("total", 0.0), 1.0));
  }
  std::string words = fmt::to_string(fmt::join(job.at("arguments").get<Words>(), " "));
  if (words.size() > widest) words = words.substr(0, words.find(' ', widest)) + " ...";
  return fmt::format("{:>5}  {:<12} {:>10}  {:<7}  {}", job.value("id", Index{0}), state,
                     job.contains("seconds") ? fmt::format("{:.2f} s", job.value("seconds", 0.0)) : "",
                     job.value("source", ""), printable(words));
}

void print_list(const Session& session, const Json& list, const std::filesystem::path& path) {
  cli::Console console(false);
  console.result(fmt::format("daemon {} at {}", session.greeting.at("pid").dump(), path.string()));
  if (const std::string differences = session.differences(loaded_code()); !differences.empty()) {
    console.result(fmt::format("commands started here run alone, since these differ: {}", printable(differences)));
  }
  for (const Json& job : list.at("jobs")) console.result(line_for(job));
  for (const Json& scan : list.at("scans")) {
    console.result(printable(fmt::format("waiting for {}: {}", scan.value("path", ""), scan.value("reason", ""))));
  }
}

void print_captured(const Json& job) {
  for (const auto& [name, stream] : {std::pair{"stderr", stderr}, {"stdout", stdout}}) {
    std::istringstream text(job.value(name, ""));
    for (std::string line; std::getline(text, line);) std::fputs((printable(line) + '\n').c_str(), stream);
  }
  if (job.at("state") == "done") return;
  const std::string message = fmt::format("job {} {}{}", job.at("id").dump(), job.value("state", ""),
                                          job.contains("error") ? ": " + job.value("error", "") : "");
  if (job.at("status") == 2) throw InputError(message);
  throw Error(message);
}

void run_jobs(const JobsOptions& options, const std::stop_token& stop) {
  if (options.cancel && options.follow) throw InputError("give --cancel or --follow, not both");
  const std::filesystem::path path = required_socket_path();
  std::optional<Session> session = Session::open(path);
  if (!session) throw Error(fmt::format("no daemon serves at {}; start one with raymill serve", path.string()));
  session->channel.send({{"op", options.cancel   ? "cancel"
                                : options.follow ? "follow"
                                                 : "list"},
                         {"id", options.cancel.value_or(options.follow.value_or(0))}});
  const std::stop_callback on_stop(stop, [&] { shutdown(session->channel.socket(), SHUT_RDWR); });
  Json answer;
  try {
    do answer = session->hear();
    while (options.follow && !answer.at("job").contains("status"));
  } catch (const Error&) {
    if (stop.stop_requested()) throw Error("stopped waiting; the daemon's jobs go on");
    throw;
  }
  if (options.json) return cli::Console(false).result(text_of(answer));
  if (options.follow) return print_captured(answer["job"]);
  if (!options.cancel) return print_list(*session, answer, path);
  const std::string state = answer.at("job").at("state");
  const std::string news = state == "running"     ? "is stopping"
                           : state == "cancelled" ? "is cancelled"
                                                  : "was already over";
  cli::Console(false).result(fmt::format("job {} {}", *options.cancel, news));
}

}  // namespace

cli::Command serve_command() {
  const auto serve = std::make_shared<ServeOptions>();
  Options options = options_of(*serve);
  // The file holds the options of other commands, so the parser must not load it for this one.
  std::ranges::find(options, "config", &Option::name)->path = [] { return nullptr; };
  const auto run = [=](const Engine& /*engine*/, const std::stop_token& stop) {
    const WatchOptions& watch = serve->watch;
    if (watch.folder.empty() && (!watch.config.empty() || !watch.output.empty() || watch.views || watch.match != "*")) {
      throw InputError("--config, --output, --match and --views are for watched scans; add --watch DIR");
    }
    supervise(*serve, stop);
  };
  return {"serve", "Keep devices warm, and run the jobs of other commands, programs and a watched folder.",
          std::move(options), run};
}

cli::Command jobs_command() {
  const auto jobs = std::make_shared<JobsOptions>();
  return {"jobs", "List, follow or cancel the daemon's jobs.", options_of(*jobs),
          [=](const Engine& /*engine*/, const std::stop_token& stop) { run_jobs(*jobs, stop); }};
}

}  // namespace raymill::server
