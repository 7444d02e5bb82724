// Listens on the loopback interface, and lets through only what the viewer's own page sends.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "viewer/messages.hpp"

namespace httplib {
struct Request;
}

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

/// What the server does with each request: checks its sender, and gives it to `api` or takes a part of the page.
Reply answer(const httplib::Request& request, const std::string& token, const HttpServer::Api& api);

}  // namespace raymill::viewer
