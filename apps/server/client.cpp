#include "client.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include "../cli/console.hpp"
#include "address.hpp"
#include "surroundings.hpp"

namespace raymill::server {
namespace {

Json request_for(std::span<const char* const> arguments) {
  std::error_code removed;
  return {{"op", "run"},
          {"arguments", to_exact(words_of(arguments))},
          {"folder", std::filesystem::current_path(removed).native()},
          {"umask", own_umask()}};
}

/// Up to the first news that the job is no longer waiting. Until then, the daemon has done nothing.
Json await_start(Session& session, bool is_quiet) {
  const bool is_watched = isatty(STDERR_FILENO) == 1 && !is_quiet;
  for (;;) {
    Json job = session.hear().at("job");
    if (job.at("state") != "queued") return job;
    if (is_watched && job.at("ahead") > 0) {
      cli::Console(false).note(
          fmt::format("waiting for the daemon, with {} ahead; see raymill jobs", job["ahead"].dump()));
    }
  }
}

}  // namespace

std::optional<Session> Session::open(const std::filesystem::path& path, Seconds patience) {
  Descriptor socket = connect_to(path);
  if (!socket) return std::nullopt;
  Session session{Channel(std::move(socket))};
  session.greeting = session.hear(patience);
  return session;
}

Json Session::hear(std::optional<Seconds> patience) {
  std::optional<Json> message = channel.await(patience);
  if (!message) throw Error(channel.has_ended() ? "the daemon has gone" : "the daemon does not answer");
  if (!message->contains("error")) return std::move(*message);
  const std::string cause = message->at("error");
  if (message->at("code") == "unknown_job") throw InputError(cause);
  throw Error(cause);
}

std::string Session::differences(const Words& code) const {
  return server::differences(own_surroundings(code), greeting.at("surroundings"));
}

Words words_of(std::span<const char* const> arguments) {
  Words words(arguments.begin() + 1, arguments.end());
  if (std::filesystem::path(arguments[0]).filename() == "rtkfdk") words.insert(words.begin(), "rtkfdk");
  return words;
}

std::optional<int> offer(std::span<const char* const> arguments, const Terms& terms, const std::stop_token& stop) {
  const auto is_closed = [](int stream) { return fcntl(stream, F_GETFD) < 0; };
  if (is_closed(STDOUT_FILENO) || is_closed(STDERR_FILENO)) return std::nullopt;
  std::optional<Session> session;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
  Json job;
  try {
    if (const std::optional<std::filesystem::path> path = socket_path()) session = Session::open(*path, terms.patience);
    if (!session || !terms.accepts(*session)) return std::nullopt;
    const Json request = request_for(arguments);
    const Descriptor folder(open(".", O_PATH | O_CLOEXEC));
    if (!folder || text_of(request).size() > longest_request) return std::nullopt;
    session->channel.send(request, {STDOUT_FILENO, STDERR_FILENO, *folder});
    session->channel.finish_sending();
    // To the daemon, this looks the same as the death of this process. But the answer can still come.
    on_stop.emplace(stop, [&] { shutdown(session->channel.socket(), SHUT_WR); });
    job = await_start(*session, terms.is_quiet);
  } catch (const std::exception& error) {
    if (terms.warns) cli::Console(false).warn(fmt::format("running without the daemon: {}", error.what()));
    return std::nullopt;
  }
  while (!job.contains("status")) job = session->hear().at("job");
  if (job.contains("error")) throw Error(job["error"].get<std::string>());
  return job["status"].get<int>();
}

}  // namespace raymill::server
