#include "viewer/http.hpp"

#include <fmt/format.h>
#include <sys/random.h>

#include <charconv>
#include <filesystem>
#include <system_error>

#include "viewer/connections.hpp"
#include "viewer/page.hpp"

namespace raymill::viewer {
namespace {

constexpr const char* loopback = "127.0.0.1";

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  if (getrandom(bytes.data(), bytes.size(), 0) != ssize_t(bytes.size())) throw Error("cannot make a random token");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// Its time does not tell where they differ.
bool are_same_secret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  unsigned difference = 0;
  for (std::size_t at = 0; at < secret.size(); ++at) difference |= unsigned(given[at] ^ secret[at]);
  return difference == 0;
}

/// Any port will do, since a tunnel has its own.
bool is_local(std::string_view host) {
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  return host == loopback || host == "localhost" || host == "[::1]";
}

void check_sender(const httplib::Request& request) {
  const std::string host = request.get_header_value("Host");
  if (request.get_header_value_count("Host") != 1 || !is_local(host)) {
    throw Refusal(forbidden, "the Host must be 127.0.0.1 or localhost; from another machine, use an SSH tunnel");
  }
  if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host) {
    throw Refusal(forbidden, "the Origin must be the viewer's own page");
  }
  const bool is_empty = !request.has_header("Content-Length") || request.get_header_value("Content-Length") == "0";
  if (!is_empty || request.has_header("Transfer-Encoding")) throw Refusal(too_large, "a request may have no body");
}

/// These hold nothing of the user's, so they need no token.
Reply part_of_page(const httplib::Request& request) {
  static const std::map<std::filesystem::path, std::string> types{
      {".html", "text/html"}, {".css", "text/css"}, {".js", "text/javascript"}, {".svg", "image/svg+xml"}};
  const std::string name = request.path == "/" ? "index.html" : request.path.substr(request.path.empty() ? 0 : 1);
  const std::string_view text = page_file(name);
  if (text.empty() || request.method != "GET") throw Refusal(not_found, "there is no such page");
  return {std::string(text), types.at(std::filesystem::path(name).extension()) + "; charset=utf-8"};
}

void respond(httplib::Response& response, const std::function<Reply()>& make_reply) {
  const auto refuse = [&](Status status, const char* why) {
    response.status = status;
    response.set_header("Connection", "close");
    response.set_content(why, "text/plain; charset=utf-8");
  };
  try {
    Reply reply = make_reply();
    response.body = std::move(reply.body);
    response.set_header("Content-Type", reply.type);
  } catch (const Refusal& refusal) {
    refuse(refusal.status, refusal.what());
  } catch (const InputError& error) {
    refuse(bad_request, error.what());
  } catch (const Cancelled&) {
    refuse(conflict, "dropped for a newer request");
  } catch (const std::exception& error) {
    refuse(failed, error.what());
  }
}

}  // namespace

Reply answer(const httplib::Request& request, const std::string& token, const HttpServer::Api& api) {
  check_sender(request);
  if (!request.path.starts_with("/api/")) return part_of_page(request);
  if (!are_same_secret(request.get_header_value("Authorization"), "Bearer " + token)) {
    throw Refusal(unauthorized, "the token is missing or wrong; open the whole link that raymill view printed");
  }
  return api({request.method, request.path, {request.params.begin(), request.params.end()}});
}

const std::string& Request::text(std::string_view key) const {
  const auto found = query.find(key);
  if (found == query.end()) throw InputError(fmt::format("the request lacks '{}'", key));
  return found->second;
}

std::int64_t Request::integer(std::string_view key, std::int64_t least, std::int64_t most) const {
  const std::string& digits = text(key);
  std::int64_t value = 0;
  const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (fault != std::errc() || end != digits.data() + digits.size() || value < least || value > most) {
    throw InputError(fmt::format("'{}' must be a whole number from {} to {}", key, least, most));
  }
  return value;
}

HttpServer::HttpServer(int port, Api api) : token_(random_token()), server_(std::make_unique<LimitedServer>()) {
  server_->set_default_headers({
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
       "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
      {"Cross-Origin-Opener-Policy", "same-origin"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"X-Content-Type-Options", "nosniff"},
      {"Referrer-Policy", "no-referrer"},
      {"Cache-Control", "no-store"},
  });
  server_->set_pre_routing_handler([this, api = std::move(api)](const auto& request, auto& response) {
    respond(response, [&] { return answer(request, token_, api); });
    return httplib::Server::HandlerResponse::Handled;
  });
  port_ = server_->open_port(loopback, port);
  if (port_ < 0) {
    throw InputError(fmt::format("cannot listen on port {}: {}; --port 0 takes any that is free", port,
                                 std::generic_category().message(errno)));
  }
}

HttpServer::~HttpServer() { server_->hang_up(); }

std::string HttpServer::link() const { return fmt::format("http://{}:{}/#{}", loopback, port_, token_); }

void HttpServer::run(const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] { server_->interrupt(); });
  server_->listen_after_bind();
  if (!stop.stop_requested()) throw Error(fmt::format("port {} stopped taking connections", port_));
}

}  // namespace raymill::viewer
