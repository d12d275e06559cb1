#include "spile/http/url.h"

#include <algorithm>
#include <memory>

#include <arpa/inet.h>
#include <curl/curl.h>

#include "spile/core/text.h"

namespace spile::http {
namespace {

bool IsUnreserved(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         std::string_view("-._~").contains(c);
}

/// The byte that the escape at the start of `text` stands for.
std::optional<std::string> LeadingEscape(std::string_view text) {
  return text.starts_with('%') && text.size() >= 3 ? ParseHex(text.substr(1, 2)) : std::nullopt;
}

std::string EncodeForbidden(std::string_view text) {
  std::string encoded;
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool allowed = std::string_view(":/?[]@!$&'()*+,;=").contains(text.front());
    encoded += allowed || LeadingEscape(text) ? std::string(1, text[0]) : Encode(text.substr(0, 1));
  }
  return encoded;
}

/// What follows the scheme and host; nothing if `link` names no host.
std::optional<std::string_view> AfterHost(std::string_view link) {
  const size_t slashes = link.find("//");
  const std::string scheme = Lower(link.substr(0, slashes));
  if (slashes == std::string_view::npos || !Contains(Names{"", "http:", "https:"}, scheme)) {
    return std::nullopt;
  }
  return link.substr(std::min(link.find_first_of("/?", slashes + 2), link.size()));
}

std::string WithoutDotSegments(std::string_view path) {
  const Names segments = Split(path.substr(path.starts_with('/') ? 1 : 0), '/');
  Names kept;
  for (const std::string& segment : segments) {
    if (segment == ".." && !kept.empty()) kept.pop_back();
    if (segment != "." && segment != "..") {
      kept.push_back(segment);
    } else if (&segment == &segments.back()) {
      kept.emplace_back();
    }
  }
  return "/" + Join(kept, "/");
}

}  // namespace

bool Url::IsLoopback() const {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

Result<Url> ParseUrl(std::string_view text) {
  text = Trim(text);
  const auto rest = text.starts_with("//") ? std::nullopt : AfterHost(text);
  if (!rest) return Fail(ErrorKind::kUsage, "a URL must start with https:// or http://");
  const std::string_view origin = text.substr(0, text.size() - rest->size());
  if (origin.contains('@')) {
    return Fail(ErrorKind::kUsage,
                "a URL must not hold a user or password; they have keys of their own");
  }
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  const std::string whole = std::string(origin) + EncodeForbidden(rest->substr(0, rest->find('#')));
  const CURLUcode code = origin.ends_with('/') || origin.contains('\0')
                             ? CURLUE_NO_HOST
                             : curl_url_set(url.get(), CURLUPART_URL, whole.c_str(), 0);
  if (code != CURLUE_OK) return Fail(ErrorKind::kUsage, "not a URL: {}", curl_url_strerror(code));
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* value = nullptr;
    curl_url_get(url.get(), which, &value, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owned(value, curl_free);
    return std::string(value != nullptr ? value : "");
  };
  const std::string host = Lower(part(CURLUPART_HOST));
  const std::string port = part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return Url{Format("{}://{}{}{}", part(CURLUPART_SCHEME), host, port.empty() ? "" : ":", port),
             host, part(CURLUPART_PATH), part(CURLUPART_QUERY),
             static_cast<int>(ParseInteger(part(CURLUPART_PORT, CURLU_DEFAULT_PORT)).value_or(0))};
}

std::string Encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) encoded += IsUnreserved(c) ? std::string(1, c) : "%" + Hex({&c, 1});
  return encoded;
}

std::string Decode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const auto byte = LeadingEscape(text);
    decoded += byte ? byte->front() : text.front();
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

Fields ParseQuery(std::string_view query) {
  Fields fields;
  for (const std::string& field : Split(query, '&')) {
    if (field.empty()) continue;
    const size_t equals = field.find('=');
    fields.emplace_back(Decode(field.substr(0, equals)),
                        equals == std::string::npos ? "" : Decode(field.substr(equals + 1)));
  }
  return fields;
}

std::string WithParameters(std::string target, const Fields& parameters) {
  const size_t mark = target.find('?');
  Names present;
  if (mark != std::string::npos) {
    for (const auto& [name, value] : ParseQuery(target.substr(mark + 1))) {
      present.push_back(Lower(name));
    }
  }
  for (const auto& [name, value] : parameters) {
    if (Contains(present, Lower(name))) continue;
    present.push_back(Lower(name));
    target += Format("{}{}={}", target.contains('?') ? '&' : '?', Encode(name), Encode(value));
  }
  return target;
}

std::string ResolveLink(std::string_view base, std::string_view link) {
  link = Trim(link);
  if (link.empty()) return std::string(base);
  const auto after_host = AfterHost(link);
  link = after_host.value_or(link);
  const size_t mark = std::min(link.find('?'), link.size());
  std::string path(link.substr(0, mark));
  if (!after_host && !path.starts_with('/')) {
    base = base.substr(0, base.find('?'));
    path.insert(0, path.empty() ? base : base.substr(0, base.rfind('/') + 1));
  }
  return EncodeForbidden(WithoutDotSegments(path).append(link.substr(mark)));
}

std::string LanguageOf(const Settings& settings) {
  Fields fields = settings.parameters;
  if (const auto url = ParseUrl(settings.url)) fields.append_range(ParseQuery(url->query));
  for (const auto& [name, value] : fields) {
    if (EqualsIgnoringCase(name, "sap-language")) return value;
  }
  return "";
}

}  // namespace spile::http
