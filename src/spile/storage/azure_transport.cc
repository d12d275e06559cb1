#include "spile/storage/azure_transport.h"

#include <array>
#include <mutex>

#include <curl/curl.h>

#include "spile/storage/bucket.h"

namespace spile {
namespace {

namespace wire = Azure::Core::Http;

using Easy = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

class ReplyBody final : public Azure::Core::IO::BodyStream {
 public:
  explicit ReplyBody(std::string bytes) : bytes_(std::move(bytes)) {}

  int64_t Length() const override { return std::ssize(bytes_); }

 private:
  size_t OnRead(uint8_t* buffer, size_t count, const Azure::Core::Context& /*context*/) override {
    count = bytes_.copy(reinterpret_cast<char*>(buffer), count, position_);
    position_ += count;
    return count;
  }

  std::string bytes_;
  size_t position_ = 0;
};

HeaderList HeadersOf(const wire::Request& request) {
  const auto headers = request.GetHeaders();
  curl_slist* list = curl_slist_append(nullptr, "Expect:");
  // The type that libcurl would add is not the one that was signed.
  if (!headers.contains("Content-Type")) list = curl_slist_append(list, "Content-Type:");
  for (const auto& [name, value] : headers) {
    list = curl_slist_append(list, Format("{}: {}", name, value).c_str());
  }
  return {list, curl_slist_free_all};
}

std::unique_ptr<wire::RawResponse> ResponseOf(CURL* easy, std::string body) {
  long status = 0;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  auto response =
      std::make_unique<wire::RawResponse>(1, 1, static_cast<wire::HttpStatusCode>(status), "");
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(easy, CURLH_HEADER, -1, header)) != nullptr;) {
    response->SetHeader(header->name, header->value);
  }
  response->SetBodyStream(std::make_unique<ReplyBody>(std::move(body)));
  return response;
}

class AzureTransport final : public wire::HttpTransport {
 public:
  explicit AzureTransport(const StoreAccess& access)
      : trust_(TrustOf(access.ca_file)), loopback_(access.loopback) {}

  std::unique_ptr<wire::RawResponse> Send(wire::Request& request,
                                          const Azure::Core::Context& context) override {
    Easy easy = Take();
    const auto set = [&](CURLoption option, auto value) {
      curl_easy_setopt(easy.get(), option, value);
    };
    const std::string method = request.GetMethod().ToString();
    const HeaderList headers = HeadersOf(request);
    const std::vector<uint8_t> content = request.GetBodyStream()->ReadToEnd(context);
    std::array<char, CURL_ERROR_SIZE> reason{};
    std::string body;
    set(CURLOPT_URL, request.GetUrl().GetAbsoluteUrl().c_str());
    set(CURLOPT_CUSTOMREQUEST, method.c_str());
    set(CURLOPT_NOBODY, long{method == "HEAD"});
    set(CURLOPT_HTTPHEADER, headers.get());
    if (method == "PUT" || method == "POST") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(content.size()));
      set(CURLOPT_POSTFIELDS, content.empty() ? "" : reinterpret_cast<const char*>(content.data()));
    }
    set(CURLOPT_WRITEDATA, &body);
    set(
        CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t /*one*/, size_t count, void* into) {
          static_cast<std::string*>(into)->append(bytes, count);
          return count;
        });
    set(CURLOPT_ERRORBUFFER, reason.data());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_CONNECTTIMEOUT, long{kStoreConnectTimeout / kSecond});
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, long{kStoreSilence / kSecond});
    for (const auto option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO}) {
      if (!trust_.file.empty()) set(option, trust_.file.c_str());
    }
    for (const auto option : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH})
      set(option, trust_.folder.c_str());
    if (loopback_) set(CURLOPT_PROXY, "");

    if (const CURLcode code = curl_easy_perform(easy.get()); code != CURLE_OK) {
      throw wire::TransportException(reason[0] != 0 ? reason.data() : curl_easy_strerror(code));
    }
    auto response = ResponseOf(easy.get(), std::move(body));
    curl_easy_reset(easy.get());  // Keeps the connection.
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(easy));
    return response;
  }

 private:
  Easy Take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return {curl_easy_init(), curl_easy_cleanup};
    Easy easy = std::move(idle_.back());
    idle_.pop_back();
    return easy;
  }

  const Trust trust_;
  const bool loopback_;
  std::mutex mutex_;
  std::vector<Easy> idle_;
};

}  // namespace

std::shared_ptr<Azure::Core::Http::HttpTransport> MakeAzureTransport(const StoreAccess& access) {
  return std::make_shared<AzureTransport>(access);
}

}  // namespace spile
