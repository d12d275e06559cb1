#include "spile/http/connection.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <utility>

#include <arrow/util/base64.h>

#include "spile/core/certificates.h"
#include "spile/core/text.h"
#include "spile/http/body.h"

namespace spile::http {
namespace {

std::string ProxyOfEnvironment(const Url& url) {
  if (url.IsLoopback()) return "";
  // As in curl, HTTP_PROXY does not count: a web server sets it from a request's header.
  const Names names = url.origin.starts_with("https:")
                          ? Names{"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}
                          : Names{"http_proxy", "all_proxy", "ALL_PROXY"};
  for (const std::string& name : names) {
    const char* proxy = std::getenv(name.c_str());
    if (proxy != nullptr && *proxy != '\0') return proxy;
  }
  return "";
}

/// Makes `Redact` hide the password within a proxy's URL, and the header that carries it.
void HideProxyPassword(std::string_view proxy) {
  if (const size_t slashes = proxy.find("://"); slashes != std::string_view::npos) {
    proxy.remove_prefix(slashes + 3);
  }
  const size_t colon = proxy.find(':');
  const size_t at = proxy.rfind('@');
  if (at == std::string_view::npos || colon > at) return;
  const Secret encoded(std::string(proxy.substr(colon + 1, at - colon - 1)));
  BasicAuthorization(Decode(proxy.substr(0, colon)), Secret(Decode(encoded.Reveal())));
}

using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

constexpr Micros kConnectTimeout = 20 * kSecond;
constexpr long kReceiveBufferBytes = 512 << 10;
constexpr size_t kMaxErrorBytes = 1 << 20;

bool IsGzip(const Response& response) {
  return Lower(response.Header("Content-Encoding")).ends_with("gzip");
}

CURLM* NewMulti() {
  static std::once_flag once;
  std::call_once(once, [] { curl_global_init(CURL_GLOBAL_DEFAULT); });
  return curl_multi_init();
}

Result<List> HeaderList(const Fields& headers) {
  List list(curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  for (const auto& [name, value] : headers) {
    const std::string line = value.empty() ? name + ";" : name + ": " + value;
    if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      return Fail(ErrorKind::kUsage, "the header {} must not hold a line break", Abbreviate(name));
    }
    curl_slist_append(list.get(), line.c_str());
  }
  return list;
}

template <bool (Connection::*kHandle)(std::string_view)>
size_t Receive(char* bytes, size_t /*one*/, size_t size, void* connection) {
  const bool wanted = (static_cast<Connection*>(connection)->*kHandle)({bytes, size});
  return wanted ? size : CURL_WRITEFUNC_ERROR;
}

template <typename T>
T Info(CURL* easy, CURLINFO info) {
  T value{};
  curl_easy_getinfo(easy, info, &value);
  return value;
}

std::string TextInfo(CURL* easy, CURLINFO info) {
  const char* text = Info<const char*>(easy, info);
  return text != nullptr ? text : "";
}

}  // namespace

Result<Route> FindRoute(const Settings& settings, Url url) {
  Route route{std::move(url), settings.proxy};
  if (route.proxy.empty()) route.proxy = Secret(ProxyOfEnvironment(route.url));
  HideProxyPassword(route.proxy.Reveal());
  for (const auto& [key, path] : Fields{{"ca_file", settings.ca_file},
                                        {"cert_file", settings.cert_file},
                                        {"key_file", settings.key_file}}) {
    if (!path.empty() && !std::ifstream(path)) {
      return Fail(ErrorKind::kUsage, "cannot read {} {}", key, path);
    }
  }
  SPILE_ASSIGN(route.trusted, TrustedCertificates(settings.ca_file));
  return route;
}

Secret BasicAuthorization(const std::string& user, const Secret& password) {
  const Secret base64(arrow::util::base64_encode(user + ":" + password.Reveal()));
  return Secret("Basic " + base64.Reveal());
}

template <typename T>
void Connection::Set(CURLoption option, T value) {
  curl_easy_setopt(easy_.get(), option, value);
}

Connection::Connection(const Settings& settings, const Route& route, BufferSource buffers)
    : settings_(settings),
      route_(route),
      buffers_(std::move(buffers)),
      multi_(NewMulti(), curl_multi_cleanup),
      easy_(curl_easy_init(), curl_easy_cleanup) {
  Set(CURLOPT_ERRORBUFFER, error_.data());
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_QUICK_EXIT, 1L);  // A stop does not wait for a slow name server.
  Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  Set(CURLOPT_USERAGENT, "spile");
  Set(CURLOPT_ACCEPT_ENCODING, "gzip");
  Set(CURLOPT_HTTP_CONTENT_DECODING, 0L);  // libdeflate is several times as fast as zlib.
  Set(CURLOPT_COOKIEFILE, "");
  Set(CURLOPT_PATH_AS_IS, 1L);
  Set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
  Set(CURLOPT_TCP_KEEPALIVE, 1L);  // Firewalls drop a connection that is quiet while SAP works.
  Set(CURLOPT_CONNECTTIMEOUT_MS, long{std::min(kConnectTimeout, settings.timeout) / kMillisecond});
  Set(CURLOPT_PROXY, route.proxy.Reveal().c_str());
  if (!settings.proxy.empty()) Set(CURLOPT_NOPROXY, "");
  Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  Set(CURLOPT_HEADERFUNCTION, Receive<&Connection::OnHeader>);
  Set(CURLOPT_WRITEFUNCTION, Receive<&Connection::OnBody>);
  Set(
      CURLOPT_PREREQFUNCTION, +[](void* data, char*, char*, int, int) {
        auto& self = *static_cast<Connection*>(data);
        self.deadline_ = Ticks() + self.settings_.timeout;
        return CURL_PREREQFUNC_OK;
      });
  for (const auto option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_PREREQDATA}) {
    Set(option, this);
  }
  ConfigureTls();
}

void Connection::ConfigureTls() {
  curl_blob trusted{const_cast<char*>(route_.trusted.data()), route_.trusted.size(),
                    CURL_BLOB_NOCOPY};
  for (const auto option : {CURLOPT_CAINFO_BLOB, CURLOPT_PROXY_CAINFO_BLOB}) {
    if (trusted.len > 0) Set(option, &trusted);
  }
  for (const auto option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO}) Set(option, nullptr);
  for (const auto option : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH}) {
    Set(option, std::getenv("SSL_CERT_DIR"));
  }
  if (settings_.cert_file.empty()) return;
  const std::string name = Lower(settings_.cert_file);
  Set(CURLOPT_SSLCERT, settings_.cert_file.c_str());
  Set(CURLOPT_SSLCERTTYPE, name.ends_with(".p12") || name.ends_with(".pfx") ? "P12" : "PEM");
  if (!settings_.key_file.empty()) Set(CURLOPT_SSLKEY, settings_.key_file.c_str());
  // Even an empty one, or OpenSSL would ask at the terminal.
  Set(CURLOPT_KEYPASSWD, settings_.key_password.Reveal().c_str());
}

Result<Exchange> Connection::Perform(const Request& request, Names& cookies,
                                     const Context& context) {
  const auto unfit = [](unsigned char c) { return c <= ' ' || c == '#'; };
  if (!request.target.starts_with('/') || std::ranges::any_of(request.target, unfit)) {
    return Fail(ErrorKind::kUsage, "'{}' is not an encoded path",
                Abbreviate(Redact(request.target)));
  }
  SPILE_ASSIGN(const List headers, HeaderList(request.headers));
  Set(CURLOPT_HTTPHEADER, headers.get());
  if (request.body) {
    Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    Set(CURLOPT_POSTFIELDS, request.body->data());
  } else {
    Set(CURLOPT_HTTPGET, 1L);
  }
  // libcurl sends a request again by itself if a reused connection closes without a reply.
  Set(CURLOPT_FRESH_CONNECT, long{request.once});
  Set(CURLOPT_COOKIELIST, "ALL");
  for (const std::string& cookie : cookies) Set(CURLOPT_COOKIELIST, cookie.c_str());
  max_bytes_ = request.max_bytes;

  SPILE_ASSIGN(Exchange exchange, Transfer(request.target, context));
  exchange.sent_cookies = !cookies.empty();
  Names known = std::exchange(cookies, Cookies());
  AddMissing(known, cookies);
  for (const std::string& line : known) exchange.cookie_values.push_back(Split(line, '\t').back());
  return exchange;
}

Result<Exchange> Connection::Probe(const Context& context) {
  Set(CURLOPT_CONNECT_ONLY, 1L);
  return Transfer("/", context);
}

std::string Connection::Describe() const {
  const bool proxied = Info<long>(easy_.get(), CURLINFO_USED_PROXY) != 0;
  return Format("port {}{}", route_.url.port, proxied ? ", through the proxy" : "");
}

Result<Exchange> Connection::Transfer(const std::string& target, const Context& context) {
  exchange_ = {};
  deadline_.reset();
  error_[0] = '\0';
  Set(CURLOPT_URL, (route_.url.origin + target).c_str());
  const std::stop_callback wake(context.stop, [&] { curl_multi_wakeup(multi_.get()); });
  curl_multi_add_handle(multi_.get(), easy_.get());
  int running = 1;
  while (context.Check() && curl_multi_perform(multi_.get(), &running) == CURLM_OK && running > 0) {
    const Micros left = deadline_ ? *deadline_ - Ticks() : kSecond;
    if (left <= 0) break;
    const auto milliseconds = static_cast<int>(std::min(left, kSecond) / kMillisecond) + 1;
    curl_multi_poll(multi_.get(), nullptr, 0, milliseconds, nullptr);
  }
  const CURLMsg* done = curl_multi_info_read(multi_.get(), &running);
  const CURLcode code = done != nullptr ? done->data.result : CURLE_OPERATION_TIMEDOUT;
  curl_multi_remove_handle(multi_.get(), easy_.get());
  if (code != CURLE_OK && exchange_.fault == Fault::kNone) Diagnose(code);
  if (IsGzip(exchange_.response) && !exchange_.response.body.empty()) Unpack();
  // A rejected logon must be recorded even after a stop, or the next run would try it again.
  if (!DemandsLogon(exchange_.response)) SPILE_TRY(context.Check());

  exchange_.redirect = TextInfo(easy_.get(), CURLINFO_REDIRECT_URL);
  std::string& body = exchange_.response.body;
  body.reserve(body.size() + kBodyPadding);
  return std::move(exchange_);
}

void Connection::Diagnose(CURLcode code) {
  const std::string said =
      Abbreviate(Redact(error_[0] != '\0' ? error_.data() : curl_easy_strerror(code)), 250);
  const auto set_fault = [&](Fault fault, std::string_view what, std::string_view fix) {
    exchange_.fault = fault;
    exchange_.detail = Format("{} ({}){}{}", what, said, fix.empty() ? "" : "; ", fix);
  };
  const bool connected = deadline_.has_value();
  const bool proxied = Info<long>(easy_.get(), CURLINFO_USED_PROXY) != 0;
  const auto tunnel = Info<long>(easy_.get(), CURLINFO_HTTP_CONNECTCODE);
  if (code == CURLE_OPERATION_TIMEDOUT && connected) {
    const bool begun = exchange_.response.status != 0;
    exchange_.fault = begun ? Fault::kDropped : Fault::kTimeout;
    exchange_.detail = begun
                           ? "the reply stalled for " + FormatDuration(settings_.silence)
                           : "no reply within the timeout of " + FormatDuration(settings_.timeout);
  } else if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
    set_fault(Fault::kCertificate, "its TLS certificate is not trusted",
              "use the host name that the certificate bears, and give its issuer's certificate as "
              "ca_file");
  } else if (code == CURLE_SSL_CERTPROBLEM || code == CURLE_BAD_FUNCTION_ARGUMENT) {
    set_fault(Fault::kCertificate, "the client certificate cannot be used",
              "check cert_file, key_file and key_password");
  } else if (code == CURLE_SSL_CLIENTCERT || (connected && said.contains(" alert "))) {
    set_fault(Fault::kHandshake, "the server broke off TLS",
              "if it wants a client certificate, give one that it trusts as cert_file");
  } else if (code == CURLE_SSL_CONNECT_ERROR) {
    set_fault(Fault::kHandshake, "the TLS handshake failed",
              "check that this port speaks HTTPS, and whether it wants a client certificate");
  } else if (connected) {
    set_fault(Fault::kDropped, "the connection was dropped", "");
  } else if (code == CURLE_COULDNT_RESOLVE_HOST) {
    set_fault(Fault::kUnknownHost, "its host name is unknown",
              "check the URL, and any VPN or proxy that it needs");
  } else if (proxied || tunnel != 0 || code == CURLE_COULDNT_RESOLVE_PROXY ||
             said.contains("proxy")) {
    set_fault(Fault::kProxy, "the connection through the proxy failed",
              tunnel == 407 ? "put the proxy's user and password into its URL"
                            : "check proxy, or the variables https_proxy and no_proxy");
  } else {
    set_fault(Fault::kNoConnection, "nothing accepts a connection",
              "check the URL's port, that the system is up, and any firewall or VPN");
  }
}

Names Connection::Cookies() const {
  const List list(Info<curl_slist*>(easy_.get(), CURLINFO_COOKIELIST), curl_slist_free_all);
  Names cookies;
  for (const curl_slist* item = list.get(); item != nullptr; item = item->next) {
    cookies.emplace_back(item->data);
  }
  return cookies;
}

bool Connection::OnHeader(std::string_view line) {
  deadline_ = Ticks() + settings_.silence;
  Response& response = exchange_.response;
  if (line.starts_with("HTTP/")) {
    response = {static_cast<int>(Info<long>(easy_.get(), CURLINFO_RESPONSE_CODE))};
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    response.headers.emplace_back(line.substr(0, colon), Trim(line.substr(colon + 1)));
  } else if (Trim(line).empty()) {
    exchange_.began = Ticks();
    if (response.status / 100 != 2) return true;
    const auto length = ParseInteger(response.Header("Content-Length"));
    if (!Admit(length.value_or(0))) return false;
    if (!IsGzip(response) && (!length || *length > kSmallBodyBytes)) response.body = buffers_();
    MakeRoom(response.body, std::max<int64_t>(length.value_or(0), 0));
  }
  return true;
}

bool Connection::OnBody(std::string_view bytes) {
  deadline_ = Ticks() + settings_.silence;
  std::string& body = exchange_.response.body;
  const size_t size = body.size() + bytes.size();
  const bool wanted = exchange_.response.status / 100 == 2 ? Admit(static_cast<int64_t>(size))
                                                           : size <= kMaxErrorBytes;
  if (!wanted) return false;
  MakeRoom(body, size);
  body.append(bytes);
  return true;
}

bool Connection::Admit(int64_t size) {
  if (size > max_bytes_) RefuseAsTooLarge();
  return size <= max_bytes_;
}

void Connection::RefuseAsTooLarge() {
  exchange_.fault = Fault::kTooLarge;
  exchange_.detail =
      Format("the reply is larger than the limit of {} bytes", FormatCount(max_bytes_));
}

void Connection::Unpack() {
  std::string& body = exchange_.response.body;
  const std::string stream = std::exchange(body, {});
  // A failed reply counts for its status, even if its text cannot be read.
  if (!exchange_.Succeeded()) return void(Gunzip(stream, kMaxErrorBytes, body));
  body = buffers_();
  const Unpacked unpacked = Gunzip(stream, max_bytes_, body);
  if (unpacked == Unpacked::kTooLarge) RefuseAsTooLarge();
  if (unpacked != Unpacked::kDamaged) return;
  exchange_.fault = Fault::kDropped;
  exchange_.detail = "the compressed reply is damaged or cut short";
}

}  // namespace spile::http
