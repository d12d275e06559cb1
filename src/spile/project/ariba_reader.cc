#include "spile/project/ariba_reader.h"

#include "spile/core/calendar.h"
#include "spile/project/source_reader.h"

namespace spile::project {
namespace {

const Names kAribaKeys = {"type",          "url",     "token_url", "realm",
                          "environment",   "api",     "client_id", "api_key",
                          "client_secret", "window",  "ca_file",   "insecure_http",
                          "proxy",         "timeout", "retries",   "limits"};

/// A date alone stands for its first second or, with `to_its_end`, its last.
std::optional<Micros> ReadInstant(const Node* node, bool to_its_end, Reader& reader) {
  const auto text = reader.Text(node);
  if (!text) return std::nullopt;
  const ParsedTime moment = ParseTimestamp(Trim(*text));
  if (moment.state != ParsedTime::State::kValid || moment.micros < 0) {
    reader.RejectValue(*node, "it takes a time from 1970 on, such as 2021-12-01T00:00:00Z");
    return std::nullopt;
  }
  return moment.micros + (to_its_end && !text->contains(':') ? kDay - kSecond : 0);
}

}  // namespace

ariba::Settings ReadAribaSource(const Node& source, Reader& reader) {
  reader.Expect(source, kAribaKeys, {"limits"});
  ariba::Settings settings{
      .http = ReadHttp(source, reader, /*always_oauth=*/true),
      .realm = std::string(Trim(reader.Text(reader.Require(source, "realm")).value_or(""))),
      .api_key = ReadCredential(source, "api_key", reader),
      .sandbox = reader.Choice(source.Find("environment"), {"production", "sandbox"}) == "sandbox"};
  const auto api = reader.Choice(source.Find("api"), {"analytics", "procurement", "sourcing"});
  if (api == "procurement") settings.reporting = ariba::Reporting::kProcurement;
  if (api == "sourcing") settings.reporting = ariba::Reporting::kSourcing;
  settings.window = reader.Duration(source.Find("window")).value_or(settings.window);
  if (settings.window < kHour || settings.window > ariba::kMaxWindow) {
    reader.RejectValue(*source.Find("window"), "it must be from 1h to 365d");
  }
  return settings;
}

void ReadAribaTable(const TableKeys& find, Reader& reader, ObjectSettings& object) {
  for (const char* key : {"service", "parameters", "query", "watermark", "sweep_every"}) {
    if (const Node* node = find(key)) {
      reader.Reject(*node, Format("a table of an ariba source takes no '{}'", key));
    }
  }
  if (reader.Text(find("mode")) == "changes") {
    reader.Reject(*find("mode"), "Ariba has no feed of changes; use `mode: incremental`");
  }
  object.from = ReadInstant(find("from"), /*to_its_end=*/false, reader);
  object.to = ReadInstant(find("to"), /*to_its_end=*/true, reader);
  if (object.from && object.to && object.to < object.from) {
    reader.Reject(*find("to"), "'to' is before 'from'");
  }
  object.flatten = reader.Boolean(find("flatten")).value_or(false);
}

void RefuseAribaKeys(const TableKeys& find, Reader& reader) {
  for (const Node* node : {find("from"), find("to"), find("flatten")}) {
    if (node != nullptr) reader.Reject(*node, Quote(node->key) + " belongs to ariba sources");
  }
}

}  // namespace spile::project
