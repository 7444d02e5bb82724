#include "supervisor.hpp"

#include <fmt/core.h>

#include <csignal>
#include <list>

#include "address.hpp"
#include "foreman.hpp"
#include "request.hpp"
#include "server.hpp"
#include "surroundings.hpp"
#include "watcher.hpp"

namespace raymill::server {
namespace {

// With a command's three files each, these stay within the usual limit of 1024 open files.
constexpr std::size_t most_connections = 200;
constexpr Seconds time_to_talk{5};

/// It carries one request.
struct Connection {
  explicit Connection(Descriptor socket) : channel(std::move(socket)) {}

  Channel channel;
  Deadline deadline = Clock::now() + time_to_talk;  ///< For the request, and then for taking the last answer.
  JobPointer followed;
  bool owns_job = false;
  Index seen_revision = -1;
  bool is_answered = false;

  void answer(const Json& message) {
    channel.send(message);
    followed = nullptr;
    is_answered = true;
    deadline = Clock::now() + time_to_talk;
  }

  void refuse(const char* code, std::string_view message) { answer({{"error", message}, {"code", code}}); }
};

class Supervisor {
 public:
  Supervisor(const ServeOptions& options, const std::filesystem::path& path)
      : watcher_(options.watch.folder.empty() ? nullptr : std::make_unique<Watcher>(options.watch)),
        listener_(std::in_place, path),
        queue_(options.queue),
        foreman_(options) {
    if (watcher_) watcher_->start();
  }

  void step() {
    wait();
    if (listener_) admit();
    for (Connection& connection : connections_) listen_to(connection);
    foreman_.attend();
    if (listener_ && watcher_ && !queue_.first_waiting()) {
      if (std::optional<Words> scan = watcher_->take()) {
        queue_.add({.source = "watch", .arguments = std::move(*scan), .folder = "/", .umask = umask_});
      }
    }
    // A command hears that its job runs before it does. So one that has not heard may safely run it alone.
    const JobPointer next = foreman_.is_free() ? queue_.first_waiting() : nullptr;
    if (next) next->begin();
    for (Connection& connection : connections_) inform(connection);
    if (next) foreman_.assign(next);
    connections_.remove_if([](const Connection& connection) {
      const bool is_done =
          connection.is_answered && (!connection.channel.is_sending() || Clock::now() > connection.deadline);
      return is_done || connection.channel.is_gone();
    });
  }

  /// Commands that are still waiting lose their connection, and run alone.
  void shut_down() {
    listener_.reset();
    connections_.remove_if([](const Connection& connection) {
      return !connection.followed || (connection.owns_job && connection.followed->state == State::queued);
    });
    for (const JobPointer& job : queue_.all()) job->cancel();
    do step();
    while (foreman_.has_job());
  }

 private:
  void wait() {
    std::vector<pollfd> watched;
    if (listener_) watched.push_back({listener_->socket(), POLLIN, 0});
    for (const Connection& connection : connections_) {
      const short events = connection.is_answered ? short{POLLOUT} : connection.channel.events();
      watched.push_back({connection.channel.socket(), events, 0});
    }
    // Deadlines, signals and watched scans can all wait for a tenth of a second.
    const int milliseconds = foreman_.watch(watched) ? 100 : 2;
    poll(watched.data(), watched.size(), milliseconds);
  }

  void admit() {
    while (Descriptor socket = listener_->accept()) {
      const bool is_owner = is_own(socket);
      Connection connection(std::move(socket));
      if (!is_owner) {
        connection.refuse("forbidden", "this daemon serves only the user who started it");
      } else if (connections_.size() >= most_connections) {
        connection.refuse("busy", fmt::format("the daemon has {} connections, which is its limit", most_connections));
      } else {
        greeting_["idle"] = foreman_.is_free() && !queue_.first_waiting();
        connections_.emplace_back(std::move(connection)).channel.send(greeting_);
      }
    }
  }

  void listen_to(Connection& connection) try {
    Channel& channel = connection.channel;
    channel.flush();
    if (connection.is_answered) return;
    if (!connection.followed) {
      if (const std::optional<std::string> line = channel.next_line(longest_request)) {
        obey(parse_request(*line), connection);
      } else if (channel.unread_bytes() > longest_request) {
        throw Refusal("too_large", fmt::format("a request may have at most {} bytes", longest_request));
      } else if (channel.has_ended()) {
        throw InputError("it must end with a newline");
      } else if (Clock::now() > connection.deadline) {
        throw Refusal("timeout", fmt::format("a request must arrive within {} s", time_to_talk.count()));
      }
    }
    if (!connection.followed) return;
    const bool says_more = channel.next_line(0) || channel.unread_bytes() > 0;
    if (connection.owns_job && (says_more || channel.has_ended())) connection.followed->cancel();
    if (says_more) throw InputError("a connection carries only one");
  } catch (const Refusal& refusal) {
    connection.refuse(refusal.code, refusal.what());
  } catch (const std::exception& error) {
    connection.refuse("bad_request", fmt::format("bad request: {}", error.what()));
  }

  void obey(const Request& request, Connection& connection) {
    using Operation = Request::Operation;
    std::vector<Descriptor> files = connection.channel.take_files();
    if (request.operation == Operation::run) {
      if (files.size() != 3) throw InputError("run needs three open files; use submit");
      connection.followed = queue_.add({.source = "command",
                                        .arguments = request.arguments,
                                        .folder = request.folder,
                                        .umask = request.umask,
                                        .files = std::move(files)});
      connection.owns_job = true;
    } else if (request.operation == Operation::submit) {
      connection.followed =
          queue_.add({.source = "api", .arguments = request.arguments, .folder = request.folder, .umask = umask_});
      if (!request.follows) connection.answer(news_of(*connection.followed));
    } else if (request.operation == Operation::follow) {
      connection.followed = queue_.find(request.id);
    } else if (request.operation == Operation::cancel) {
      const JobPointer job = queue_.find(request.id);
      job->cancel();
      connection.answer(news_of(*job));
    } else {
      connection.answer(list());
    }
  }

  [[nodiscard]] Json news_of(const Job& job) const {
    Json news = job.brief();
    if (job.state == State::queued) news["ahead"] = queue_.ahead_of(job);
    if (job.is_over() && !job.is_command()) {
      news["stdout"] = job.captures[0].text;
      news["stderr"] = job.captures[1].text;
      news["truncated"] = job.captures[0].is_cut || job.captures[1].is_cut;
    }
    return {{"job", news}};
  }

  [[nodiscard]] Json list() const {
    Json jobs = Json::array();
    for (const JobPointer& job : queue_.all()) {
      Json& entry = jobs.emplace_back(job->brief());
      entry["arguments"] = job->arguments;
      entry["folder"] = job->folder;
    }
    return {
        {"worker", foreman_.worker_pid()}, {"jobs", jobs}, {"scans", watcher_ ? watcher_->waiting() : Json::array()}};
  }

  /// A slow reader misses news in between, so that none piles up.
  void inform(Connection& connection) const {
    const JobPointer job = connection.followed;
    if (!job || job->revision == connection.seen_revision) return;
    if (job->is_over()) return connection.answer(news_of(*job));
    if (connection.channel.is_sending()) return;
    connection.seen_revision = job->revision;
    connection.channel.send(news_of(*job));
  }

  Json greeting_{{"protocol", protocol},
                 {"pid", getpid()},
                 {"code", to_exact(loaded_code())},
                 {"surroundings", own_surroundings(loaded_code())}};
  const unsigned umask_ = own_umask();
  std::unique_ptr<Watcher> watcher_;
  std::optional<Listener> listener_;
  Queue queue_;
  Foreman foreman_;
  std::list<Connection> connections_;
};

}  // namespace

void supervise(const ServeOptions& options, const std::stop_token& stop) {
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, a child's number could pass to another process unnoticed.
  const std::filesystem::path path = required_socket_path();
  Supervisor supervisor(options, path);
  log("serving at " + path.string());
  while (!stop.stop_requested()) supervisor.step();
  supervisor.shut_down();
}

}  // namespace raymill::server
