#include "spile/http/transport.h"

#include <algorithm>

namespace spile::http {

Result<Exchange> Transport::Perform(const Request& request, const Context& context) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    idle_.push_back(
        std::make_unique<Connection>(settings_, route_, [this] { return TakeBuffer(); }));
  }
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  Names cookies = cookies_;
  lock.unlock();

  auto exchange = connection->Perform(request, cookies, context);

  lock.lock();
  idle_.push_back(std::move(connection));
  if (exchange && !exchange->response.Header("Set-Cookie").empty()) cookies_ = std::move(cookies);
  return exchange;
}

Status Transport::CheckRoute(const std::function<void(std::string_view, std::string_view)>& passed,
                             const Context& context) {
  Connection connection(settings_, route_, {});
  SPILE_ASSIGN(const Exchange exchange, connection.Probe(context));
  const auto failure = [&](std::string_view step) {
    return Fail(ErrorKind::kUnavailable, "{}: cannot reach {}: {}", step, url().origin,
                exchange.detail);
  };
  if (exchange.fault == Fault::kProxy) return failure("proxy");
  if (exchange.fault == Fault::kUnknownHost) return failure("name");
  passed("name", url().host);
  if (exchange.fault == Fault::kNoConnection) return failure("connection");
  passed("connection", connection.Describe());
  if (exchange.fault != Fault::kNone) return failure("TLS");
  if (url().origin.starts_with("https:")) passed("TLS", "the certificate is trusted");
  return {};
}

std::string Transport::SessionName() {
  constexpr std::string_view kLead = "\tSAP_SESSIONID_";
  const std::scoped_lock lock(mutex_);
  for (const std::string& cookie : cookies_) {
    const size_t at = cookie.find(kLead);
    if (at != std::string::npos) return Split(cookie.substr(at + kLead.size()), '\t').front();
  }
  return "";
}

void Transport::ForgetCookies() {
  const std::scoped_lock lock(mutex_);
  cookies_.clear();
}

void Transport::Recycle(std::string body) {
  body.clear();
  const std::scoped_lock lock(mutex_);
  if (body.capacity() > kSmallBodyBytes && std::ssize(buffers_) < settings_.connections) {
    buffers_.push_back(std::move(body));
  }
}

std::string Transport::TakeBuffer() {
  const std::scoped_lock lock(mutex_);
  if (buffers_.empty()) return {};
  std::string buffer = std::move(buffers_.back());
  buffers_.pop_back();
  return buffer;
}

}  // namespace spile::http
