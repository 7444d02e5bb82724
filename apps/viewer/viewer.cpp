#include "viewer/viewer.hpp"

#include "viewer/http.hpp"
#include "viewer/session.hpp"

namespace raymill::viewer {

void raymill_viewer_serve(const Engine& engine, const ViewJob& job, const std::stop_token& stop,
                          const Announce& announce) {
  Session session(engine, job, stop);
  HttpServer server(job.port, [&](const Request& request) { return session.answer(request); });
  announce(server.link(), server.port());
  server.run(stop);
}

}  // namespace raymill::viewer
