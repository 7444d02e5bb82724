// Listens on the loopback interface, and lets through only what the viewer's own page sends.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "viewer/messages.hpp"

namespace raymill::viewer {

class LimitedServer;

class HttpServer {
 public:
  /// Answers requests under `/api/`, on many threads. What it throws becomes a refusal.
  using Api = std::function<Reply(const Request&)>;

  /// Port 0 takes any that is free.
  HttpServer(int port, Api api);
  ~HttpServer();

  [[nodiscard]] int port() const { return port_; }

  /// The token is its fragment, which browsers never send.
  [[nodiscard]] std::string link() const;

  void run(const std::stop_token& stop);

 private:
  std::string token_;
  std::unique_ptr<LimitedServer> server_;
  int port_;
};

}  // namespace raymill::viewer
