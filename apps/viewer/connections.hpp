// cpp-httplib's server with limits on connections. Its own bound neither a request's headers, nor the time that one
// takes, nor the number that wait.
#pragma once

#include <httplib.h>

#include <condition_variable>
#include <mutex>
#include <set>

namespace raymill::viewer {

/// Each connection gets a thread. Requests have no bodies, and any refusal ends the connection.
class LimitedServer : public httplib::Server {
 public:
  LimitedServer();

  /// Port 0 takes any that is free. Gives the port, or -1 with `errno` set.
  int open_port(const char* address, int port);

  /// Makes `listen_after_bind` return, even if it has not yet been called. For any thread.
  void interrupt();

  /// Ends every connection, and waits for its thread.
  void hang_up();

 private:
  bool process_and_close_socket(int socket) override;
  void converse(int socket);

  std::mutex mutex_;
  std::condition_variable closed_;
  std::set<int> sockets_;
};

}  // namespace raymill::viewer
