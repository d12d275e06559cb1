#include <mutex>
#include <sstream>

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/core/http/HttpClientFactory.h>
#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>
#include <aws/core/internal/AWSHttpResourceClient.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CopyObjectRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartCopyRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <unistd.h>

#include "spile/storage/bucket.h"

namespace spile {
namespace {

namespace s3 = Aws::S3::Model;

constexpr char kBinaryContent[] = "application/octet-stream";

/// Gives every HTTP client of the SDK our trusted certificates, including those made for logons.
class TrustingClients final : public Aws::Http::HttpClientFactory {
 public:
  using Request = std::shared_ptr<Aws::Http::HttpRequest>;

  std::shared_ptr<Aws::Http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& given) const override {
    Aws::Client::ClientConfiguration config = given;
    const Trust trust = TrustOf(given.caFile);
    config.caFile = config.proxyCaFile = trust.file;
    config.caPath = config.proxyCaPath = trust.folder;
    return std::make_shared<Aws::Http::CurlHttpClient>(config);
  }

  Request CreateHttpRequest(const Aws::String& uri, Aws::Http::HttpMethod method,
                            const Aws::IOStreamFactory& streams) const override {
    return CreateHttpRequest(Aws::Http::URI(uri), method, streams);
  }

  Request CreateHttpRequest(const Aws::Http::URI& uri, Aws::Http::HttpMethod method,
                            const Aws::IOStreamFactory& streams) const override {
    auto request = std::make_shared<Aws::Http::Standard::StandardHttpRequest>(uri, method);
    request->SetResponseStreamFactory(streams);
    return request;
  }

  void InitStaticState() override { Aws::Http::CurlHttpClient::InitGlobalState(); }
};

/// The SDK, started without the user's AWS files and without a way to the metadata service.
class AwsSdk {
 public:
  AwsSdk() {
    options_.httpOptions.httpClientFactory_create_fn = [] {
      return std::make_shared<TrustingClients>();
    };
    // Only environment variables keep the SDK from those files. Swapping `environ` is safe while
    // other threads read it, unlike `setenv`.
    char** const own = environ;
    for (char** entry = own; *entry != nullptr; ++entry) environment_.push_back(*entry);
    environment_.push_back(nullptr);
    environ = const_cast<char**>(environment_.data());
    Aws::InitAPI(options_);
    environ = own;
    Aws::Internal::CleanupEC2MetadataClient();
  }
  ~AwsSdk() { Aws::ShutdownAPI(options_); }

  void AdmitPlatform() {
    std::call_once(admitted_, [] {
      Aws::Config::ReloadCachedConfigFile();
      Aws::Config::ReloadCachedCredentialsFile();
      Aws::Internal::InitEC2MetadataClient();
    });
  }

 private:
  std::vector<const char*> environment_ = {"AWS_CONFIG_FILE=/dev/null",
                                           "AWS_SHARED_CREDENTIALS_FILE=/dev/null"};
  Aws::SDKOptions options_;
  std::once_flag admitted_;
};

std::shared_ptr<Aws::Auth::AWSCredentialsProvider> AwsCredentials(const StoreAccess& access) {
  static AwsSdk sdk;
  if (!access.platform) {
    return std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(
        access.access_key_id, access.secret_access_key.Reveal(), access.session_token.Reveal());
  }
  sdk.AdmitPlatform();
  return std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
}

Aws::S3::S3ClientConfiguration S3Configuration(const StoreAccess& access) {
  Aws::S3::S3ClientConfiguration config({.shouldDisableIMDS = true});
  config.region = access.region;
  config.endpointOverride = access.endpoint;
  config.scheme =
      access.endpoint.starts_with("https:") ? Aws::Http::Scheme::HTTPS : Aws::Http::Scheme::HTTP;
  config.useVirtualAddressing = !access.path_style;
  config.useDualStack = config.useFIPS = false;
  config.followRedirects = Aws::Client::FollowRedirectsPolicy::NEVER;
  config.allowSystemProxy = !access.loopback;
  config.caFile = access.ca_file;
  config.connectTimeoutMs = kStoreConnectTimeout / kMillisecond;
  config.requestTimeoutMs = kStoreSilence / kMillisecond;
  config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  config.disableExpectHeader = true;
  // Many stores that speak S3 do not know the checksums that trail a request.
  config.checksumConfig = {Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED,
                           Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED};
  return config;
}

/// A request's body that reads from the caller's memory.
class ViewStream final : public std::iostream {
 public:
  explicit ViewStream(std::string_view bytes)
      : std::iostream(nullptr),
        buffer_(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())), bytes.size()) {
    rdbuf(&buffer_);
  }

 private:
  Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
};

std::string RangeHeader(ByteRange range) {
  return Format("bytes={}-{}", range.offset, range.offset + range.bytes - 1);
}

class S3Bucket final : public Bucket {
 public:
  explicit S3Bucket(const StoreAccess& access)
      : access_(access),
        credentials_(AwsCredentials(access)),
        client_(credentials_, nullptr, S3Configuration(access)) {}

  Result<Object> Head(const std::string& key) override {
    // A reply to HEAD has no body, and so no code.
    SPILE_ASSIGN(const auto head,
                 Take(client_.HeadObject(For<s3::HeadObjectRequest>(key)), "NoSuchKey"));
    SPILE_TRY(Confirmed(access_, head.GetETag()));
    const auto claim = head.GetMetadata().find(kClaimEntry);
    return Object{key, head.GetContentLength(), head.GetLastModified().Millis() * kMillisecond,
                  head.GetETag(), claim == head.GetMetadata().end() ? "" : claim->second};
  }

  Result<std::string> Get(const std::string& key) override {
    return Body(For<s3::GetObjectRequest>(key));
  }

  Result<std::string> GetRange(const Object& object, ByteRange range) override {
    return Body(For<s3::GetObjectRequest>(object.key)
                    .WithRange(RangeHeader(range))
                    .WithIfMatch(object.etag));
  }

  Result<ListingPage> List(const std::string& prefix, bool deep, const std::string& next) override {
    s3::ListObjectsV2Request request;
    request.WithBucket(access_.bucket).WithPrefix(prefix);
    if (!deep) request.SetDelimiter("/");
    if (!next.empty()) request.SetContinuationToken(next);
    auto listing = Take(client_.ListObjectsV2(request));
    if (listing ? listing->GetName().empty() : listing.error().kind == ErrorKind::kNotFound) {
      return std::unexpected(NotAStore(access_));
    }
    if (!listing) return std::unexpected(listing.error());
    ListingPage page{.next = listing->GetNextContinuationToken()};
    if (listing->GetIsTruncated() && page.next.empty()) {
      return Fail(ErrorKind::kStorage, "{} cut its listing short, and gave no way to go on",
                  access_.endpoint);
    }
    for (const s3::Object& object : listing->GetContents()) {
      page.objects.push_back(
          {object.GetKey(), object.GetSize(), object.GetLastModified().Millis() * kMillisecond});
    }
    for (const auto& folder : listing->GetCommonPrefixes()) {
      page.folders.push_back(folder.GetPrefix());
    }
    return page;
  }

  Result<std::string> Put(const std::string& key, std::string_view content,
                          const std::string& claim) override {
    auto request = For<s3::PutObjectRequest>(key);
    request.SetContentType(kBinaryContent);
    request.SetBody(std::make_shared<ViewStream>(content));
    if (!claim.empty()) request.WithIfNoneMatch("*").AddMetadata(kClaimEntry, claim);
    SPILE_ASSIGN(const auto put, Take(client_.PutObject(request)));
    return Confirmed(access_, put.GetETag());
  }

  Status Delete(const std::string& key) override {
    SPILE_TRY(Take(client_.DeleteObject(For<s3::DeleteObjectRequest>(key))));
    return {};
  }

  Result<Upload> Begin(const std::string& key) override {
    const std::string claim = RandomUuid();
    auto request = For<s3::CreateMultipartUploadRequest>(key);
    request.WithContentType(kBinaryContent).AddMetadata(kClaimEntry, claim);
    SPILE_ASSIGN(const auto begun, Take(client_.CreateMultipartUpload(request)));
    SPILE_ASSIGN(std::string id, Confirmed(access_, begun.GetUploadId()));
    return Upload{key, claim, std::move(id)};
  }

  Result<std::string> PutPart(const Upload& upload, std::string_view content) override {
    auto request = NextPart<s3::UploadPartRequest>(upload);
    request.SetBody(std::make_shared<ViewStream>(content));
    SPILE_ASSIGN(const auto part, Take(client_.UploadPart(request)));
    return Confirmed(access_, part.GetETag());
  }

  Result<std::string> CopyPart(const Upload& upload, const Object& from, ByteRange range) override {
    auto request = NextPart<s3::UploadPartCopyRequest>(upload);
    request.WithCopySource(access_.bucket + "/" + from.key).WithCopySourceRange(RangeHeader(range));
    SPILE_ASSIGN(const auto part, Take(client_.UploadPartCopy(request)));
    return Confirmed(access_, part.GetCopyPartResult().GetETag());
  }

  Result<std::string> Complete(const Upload& upload) override {
    s3::CompletedMultipartUpload parts;
    int number = 0;
    for (const std::string& etag : upload.parts) {
      parts.AddParts(s3::CompletedPart().WithPartNumber(++number).WithETag(etag));
    }
    auto request = For<s3::CompleteMultipartUploadRequest>(upload.key);
    request.WithUploadId(upload.id).WithMultipartUpload(std::move(parts));
    SPILE_ASSIGN(const auto whole, Take(client_.CompleteMultipartUpload(request)));
    return Confirmed(access_, whole.GetETag());
  }

  Status Abort(const Upload& upload) override {
    SPILE_TRY(Take(client_.AbortMultipartUpload(
        For<s3::AbortMultipartUploadRequest>(upload.key).WithUploadId(upload.id))));
    return {};
  }

  Status Copy(const Object& from, const std::string& to) override {
    SPILE_ASSIGN(const auto copy,
                 Take(client_.CopyObject(For<s3::CopyObjectRequest>(to).WithCopySource(
                     access_.bucket + "/" + from.key))));
    SPILE_TRY(Confirmed(access_, copy.GetCopyObjectResultDetails().GetETag()));
    return {};
  }

  Result<SignedUpload> Sign(const std::string& key, Micros lifetime) override {
    std::string url = client_.GeneratePresignedUrl(
        access_.bucket, key, Aws::Http::HttpMethod::HTTP_PUT, lifetime / kSecond);
    if (!url.contains("X-Amz-Signature=")) {
      return Fail(ErrorKind::kRefused, "there are no credentials to sign with");
    }
    return SignedUpload{std::move(url)};
  }

 private:
  template <typename Request>
  Request For(const std::string& key) const {
    Request request;
    request.WithBucket(access_.bucket).WithKey(key);
    return request;
  }

  template <typename Request>
  Request NextPart(const Upload& upload) const {
    auto request = For<Request>(upload.key);
    request.WithUploadId(upload.id).WithPartNumber(static_cast<int>(upload.parts.size()) + 1);
    return request;
  }

  /// `bare_404` is the code that a 404 without one stands for.
  template <typename Reply>
  Result<Reply> Take(Aws::Utils::Outcome<Reply, Aws::S3::S3Error> outcome,
                     std::string_view bare_404 = "") const {
    if (outcome.IsSuccess()) return outcome.GetResultWithOwnership();
    return std::unexpected(Explain(outcome.GetError(), bare_404));
  }

  Error Explain(const Aws::S3::S3Error& error, std::string_view bare_404) const {
    const int status = static_cast<int>(error.GetResponseCode());
    if (status <= 0 || error.GetErrorType() == Aws::S3::S3Errors::NETWORK_CONNECTION) {
      return NoReplyFrom(access_.endpoint, error.GetMessage());
    }
    const auto region = error.GetResponseHeaders().find("x-amz-bucket-region");
    if (status < 403 && region != error.GetResponseHeaders().end() &&
        region->second != access_.region) {
      return {ErrorKind::kStorage, Format("the bucket lies in another region; set `region: {}`",
                                          Abbreviate(region->second))};
    }
    const std::string_view code = error.GetExceptionName();
    return ErrorFromReply(access_, status, status == 404 && code.empty() ? bare_404 : code,
                          error.GetMessage());
  }

  Result<std::string> Body(const s3::GetObjectRequest& request) {
    SPILE_ASSIGN(const auto reply, Take(client_.GetObject(request)));
    SPILE_TRY(Confirmed(access_, reply.GetETag()));
    std::ostringstream body;
    body << reply.GetBody().rdbuf();
    return std::move(body).str();
  }

  const StoreAccess access_;
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials_;  ///< Starts the SDK.
  Aws::S3::S3Client client_;
};

}  // namespace

Result<std::unique_ptr<Bucket>> OpenS3Bucket(const StoreAccess& access) {
  return std::make_unique<S3Bucket>(access);
}

}  // namespace spile
