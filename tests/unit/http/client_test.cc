#include "spile/http/client.h"

#include <gtest/gtest.h>
#include <libdeflate.h>

#include "core/outcomes.h"
#include "core/scratch_folder.h"
#include "http/scripted_server.h"
#include "spile/core/calendar.h"

namespace spile::http {
namespace {

constexpr char kSession[] = "Set-Cookie: session=abcdefgh12345678; path=/\r\n";
constexpr char kSilence[] = "";

constexpr char kGzip[] = "Content-Encoding: gzip\r\n";

std::string Gzip(std::string_view text) {
  libdeflate_compressor* compressor = libdeflate_alloc_compressor(1);
  std::string stream(libdeflate_gzip_compress_bound(compressor, text.size()), '\0');
  stream.resize(
      libdeflate_gzip_compress(compressor, text.data(), text.size(), stream.data(), stream.size()));
  libdeflate_free_compressor(compressor);
  return stream;
}

class ClientTest : public testing::Test {
 protected:
  void Serve(Names replies) {
    client.reset();
    server.emplace(std::move(replies));
    settings.url = server->url();
    settings.state_folder = folder.path + "/" + RandomUuid();
    client = Must(Client::Make(settings, [](const Response& response) {
      return response.body.starts_with('<') ? "" : response.body;
    }));
  }

  Result<Response> Get(bool shrinkable = false) {
    return client->Send({.target = "/a", .shrinkable = shrinkable}, {});
  }

  size_t Sent() const { return server->requests().size(); }

  ScratchFolder folder;
  Settings settings{.name = "s4", .user = "ann", .password = Secret("open sesame")};
  std::optional<ScriptedServer> server;
  std::shared_ptr<Client> client;
};

TEST_F(ClientTest, PostsAndGetsShareAConnectionAndItsCookies) {
  settings.parameters = {{"sap-client", "100"}};
  Serve({Reply(200, "one", kSession), Reply(200, "two")});
  const Response reply = Must(client->Send({"/soap?x=1", {{"SOAPAction", "go"}}, "<call/>"}, {}));
  EXPECT_EQ(reply.body, "one");
  EXPECT_GE(reply.body.capacity(), reply.body.size() + 64);
  EXPECT_EQ(reply.Header("content-LENGTH"), "3");
  EXPECT_EQ(Must(Get()).body, "two");

  const Names requests = server->requests();
  EXPECT_TRUE(requests[0].starts_with("POST /soap?x=1&sap-client=100 "));
  EXPECT_TRUE(requests[0].contains("SOAPAction: go\r\n") && requests[0].ends_with("<call/>"));
  EXPECT_TRUE(requests[0].contains("Authorization: Basic YW5uOm9wZW4gc2VzYW1l\r\n"));
  EXPECT_TRUE(requests[1].starts_with("GET /a?sap-client=100 "));
  EXPECT_TRUE(requests[1].contains("Cookie: session=abcdefgh12345678\r\n"));
  EXPECT_FALSE(requests[1].contains("SOAPAction"));
  EXPECT_EQ(server->connections(), 1);
}

TEST_F(ClientTest, EachStatusHasItsKindAndNumberOfTries) {
  struct Case {
    int status;
    bool shrinkable;
    ErrorKind kind;
    size_t tries;
  };
  using enum ErrorKind;
  settings.retries = 3;
  for (const auto& [status, shrinkable, kind, tries] :
       std::vector<Case>{{400, true, kRefused, 1},
                         {401, false, kLogonRejected, 1},
                         {403, false, kRefused, 1},
                         {404, false, kNotFound, 1},
                         {408, true, kTooLarge, 1},
                         {413, false, kRefused, 1},
                         {413, true, kTooLarge, 1},
                         {500, false, kUnavailable, 3},
                         {500, true, kTooLarge, 2},
                         {501, false, kRefused, 1},
                         {503, true, kUnavailable, 4},
                         {504, true, kTooLarge, 1}}) {
    Serve({Reply(status, "the reason")});
    EXPECT_TRUE(Fails(Get(shrinkable), kind, "the reason")) << status;
    EXPECT_EQ(Sent(), tries) << status;
  }
}

TEST_F(ClientTest, BrokenRepliesAreAskedForAgain) {
  settings.silence = 100 * kMillisecond;
  const std::string half = "HTTP/1.1 200 X\r\nContent-Length: 8\r\n\r\nhalf";
  const std::string chunk = "HTTP/1.1 200 X\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n";
  for (const std::string& broken : Names{ScriptedServer::kHangUp, half + ScriptedServer::kHangUp,
                                         half, chunk + ScriptedServer::kHangUp,
                                         Reply(200, "no gzip here", "Content-Encoding: gzip\r\n"),
                                         Reply(202, "", "Retry-After: 0\r\n")}) {
    Serve({broken, Reply(200, "whole")});
    EXPECT_EQ(Must(Get(true)).body, "whole") << broken;
  }
}

TEST_F(ClientTest, NothingIsAwaitedPastTheTimeout) {
  settings.timeout = 300 * kMillisecond;
  settings.retries = 1;
  Serve({kSilence});
  EXPECT_TRUE(Fails(Get(true), ErrorKind::kTooLarge, "timeout of 300ms"));
  EXPECT_TRUE(Fails(Get(), ErrorKind::kUnavailable, "tried 2 times"));
  settings.timeout = 2 * kSecond;  // Polling ends at the timeout, which no one reply must meet.
  Serve({Reply(202, "", "Retry-After: 0\r\n")});
  EXPECT_TRUE(Fails(Get(), ErrorKind::kUnavailable, "HTTP 202"));
}

TEST_F(ClientTest, AStopEndsATransferOrAPause) {
  for (const std::string& reply : Names{kSilence, Reply(429, "", "Retry-After: 600\r\n")}) {
    Serve({reply});
    std::stop_source stop;
    const std::jthread stopper([&] {
      while (Sent() == 0) Must(Context().Sleep(20 * kMillisecond));
      stop.request_stop();
    });
    EXPECT_TRUE(Fails(client->Send({"/a"}, {stop.get_token()}), ErrorKind::kInterrupted, ""));
  }
}

TEST_F(ClientTest, ALongRetryAfterHoldsForLaterRequests) {
  for (const char* when : {"7200", "Sun, 06 Nov 1994 10:00:00 GMT"}) {
    Serve({Reply(429, "",
                 Format("Date: Sun, 06 Nov 1994 08:00:00 GMT\r\nRetry-After: {}\r\n", when))});
    EXPECT_TRUE(Fails(Get(), ErrorKind::kTryLater, "try again in 2h"));
    EXPECT_TRUE(Fails(Get(), ErrorKind::kTryLater, "HTTP 429 from s4"));
    EXPECT_EQ(Sent(), 1);
  }
}

TEST_F(ClientTest, TheSizeLimitHoldsWithAndWithoutALength) {
  const std::string unsized = std::string("HTTP/1.1 200 X\r\n\r\n12345") + ScriptedServer::kHangUp;
  for (const std::string& reply : {Reply(200, "12345"), unsized}) {
    Serve({reply});
    EXPECT_EQ(Must(client->Send({.target = "/a", .max_bytes = 5}, {})).body, "12345");
    EXPECT_TRUE(
        Fails(client->Send({.target = "/a", .max_bytes = 4}, {}), ErrorKind::kTooLarge, "4 bytes"));
  }
}

TEST_F(ClientTest, GzipIsUnpackedWithinTheSizeLimitWhateverSizeItStates) {
  const std::string text(3'000'000, 'a');
  for (const std::string& stream :
       {Gzip(text), Gzip(text.substr(1)) + Gzip("a"), Gzip(text) + "\xFF\xFF\xFF\xFF"}) {
    Serve({Reply(200, stream, kGzip)});
    const Response reply = Must(client->Send({.target = "/a", .max_bytes = 3'000'000}, {}));
    EXPECT_TRUE(reply.body == text);
    EXPECT_GE(reply.body.capacity(), text.size() + 64);
    EXPECT_TRUE(Fails(client->Send({.target = "/a", .max_bytes = 2'999'999}, {}),
                      ErrorKind::kTooLarge, "2,999,999 bytes"));
  }
}

TEST_F(ClientTest, GzipThatIsCutShortOrAlteredIsNoReply) {
  settings.retries = 0;
  std::string altered = Gzip("some text");
  altered[altered.find("text")] = 'n';
  for (const std::string& stream : {altered, Gzip("some text").substr(0, 25)}) {
    Serve({Reply(200, stream, kGzip)});
    EXPECT_TRUE(Fails(Get(), ErrorKind::kUnavailable, "damaged or cut short"));
  }
}

TEST_F(ClientTest, AnErrorInGzipIsExplained) {
  Serve({Reply(400, Gzip("no such field"), kGzip)});
  EXPECT_TRUE(Fails(Get(), ErrorKind::kRefused, "no such field"));
}

TEST_F(ClientTest, ARecycledBodyServesTheNextLargeReply) {
  Serve({Reply(200, std::string(100'000, 'a'))});
  std::string used(1'000'000, 'b');
  client->Recycle(std::move(used));
  const Response reply = Must(Get());
  EXPECT_EQ(reply.body, std::string(100'000, 'a'));
  EXPECT_GE(reply.body.capacity(), 1'000'000);
}

TEST_F(ClientTest, AnExpiredSessionGetsOneMoreTryWithoutCookies) {
  Serve({Reply(200, "", kSession), Reply(401), Reply(200, "", kSession), Reply(401)});
  EXPECT_TRUE(Get());
  EXPECT_TRUE(Get());
  EXPECT_FALSE(server->requests().at(2).contains("Cookie"));
  EXPECT_TRUE(Fails(Get(), ErrorKind::kLogonRejected, "logon failed at s4"));
  EXPECT_TRUE(Fails(Get(), ErrorKind::kLogonRejected, "earlier"));
  EXPECT_EQ(Sent(), 5);
}

TEST_F(ClientTest, ThePasswordStaysBackWhileASessionSuffices) {
  const std::string opened = Reply(200, "", "Set-Cookie: SAP_SESSIONID_S4H_100=a; path=/\r\n");
  const auto passwords = [&](Names replies, int calls) {
    Serve(std::move(replies));
    for (int call = 0; call < calls; ++call) Must(Get());
    std::string sent;
    for (const std::string& request : server->requests())
      sent += request.contains("Basic") ? 'P' : '-';
    return sent;
  };
  EXPECT_EQ(passwords({opened, Reply(200), Reply(401), opened}, 4), "P--P-");
  EXPECT_EQ(passwords({opened, Reply(401), opened}, 4), "P-PPP");
}

TEST_F(ClientTest, CookiesFromBeforeALogonEarnNoSecondTry) {
  Serve({Reply(404, "", kSession), Reply(401)});
  EXPECT_FALSE(Get());
  EXPECT_TRUE(Fails(Get(), ErrorKind::kLogonRejected, "HTTP 401"));
  EXPECT_EQ(Sent(), 2);
}

TEST_F(ClientTest, DataThatMentionsALogonIsData) {
  Serve({Reply(200, R"({"a": "<html><title>Logon</title>"})", "Content-Type: text/html\r\n")});
  EXPECT_TRUE(Get());
}

TEST_F(ClientTest, ErrorsAreShortAndHoldNoSecret) {
  const std::string echo = "open sesame\nYW5uOm9wZW4gc2VzYW1l abcdefgh12345678 ";
  Serve({Reply(400, echo + std::string(3'000'000, 'x'), kSession)});
  const std::string message = Get().error().message;
  EXPECT_TRUE(message.starts_with("HTTP 400 from s4: *** *** *** xxx")) << message;
  EXPECT_LT(message.size(), 700);
}

TEST_F(ClientTest, UnfitRequestsAreNotSent) {
  Serve({Reply(200)});
  EXPECT_TRUE(
      Fails(client->Send({"/a", {{"X", "1\r\nY: 2"}}}, {}), ErrorKind::kUsage, "line break"));
  for (const char* target : {"", ".example.invalid/", "/a b", "/a#b"}) {
    EXPECT_TRUE(Fails(client->Send({target}, {}), ErrorKind::kUsage, "encoded path"));
  }
  EXPECT_EQ(Sent(), 0);
}

TEST_F(ClientTest, ServerTimeRunsOnFromTheLatestDate) {
  Serve({Reply(200, "", "Date: Sun, 06 Nov 1994 08:49:37 GMT\r\n")});
  EXPECT_FALSE(client->ServerTime());
  const Micros start = Ticks();
  Must(Get());
  const Micros passed = *client->ServerTime() - ParseTimestamp("1994-11-06T08:49:37Z").micros;
  EXPECT_GE(passed, 0);
  EXPECT_LE(passed, Ticks() - start);
}

TEST_F(ClientTest, SecretsNeedTlsOrLoopback) {
  settings.state_folder = folder.path;
  const auto make = [&](const char* url) {
    settings.url = url;
    return Client::Make(settings, {});
  };
  EXPECT_TRUE(make("https://erp.invalid"));
  EXPECT_TRUE(make("http://localhost:8000"));
  EXPECT_TRUE(Fails(make("http://erp.invalid"), ErrorKind::kUsage, "insecure_http"));
  settings.proxy = Secret("http://127.0.0.1:3128");
  EXPECT_TRUE(Fails(make("http://localhost:8000"), ErrorKind::kUsage, "through the proxy"));
  settings.auth = Auth::kOAuth;
  settings.client_id = "id";
  settings.client_secret = Secret("client secret");
  settings.token_url = "http://tokens.invalid";
  EXPECT_TRUE(Fails(make("https://erp.invalid"), ErrorKind::kUsage, "tokens.invalid"));
  settings.insecure_http = true;
  EXPECT_TRUE(make("http://erp.invalid"));
}

}  // namespace
}  // namespace spile::http
