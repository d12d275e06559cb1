#include "spile/http/settings.h"

#include <algorithm>

#include "spile/core/calendar.h"
#include "spile/http/url.h"
#include "spile/schedule/schedule.h"

namespace spile::http {
namespace {

using schedule::Timetable;

constexpr int kMaxConnections = 64;

Result<Micros> ParseWindowEdge(std::string_view text) {
  text = Trim(text);
  const ParsedTime time = ParseTimeOfDay((text.find(':') == 1 ? "0" : "") + std::string(text));
  if (time.state == ParsedTime::State::kValid) return time.micros;
  return Fail(ErrorKind::kUsage, "it takes a time of day, such as 07:00");
}

schedule::Choices ReadWeekdays(const settings::Node& node, settings::Reader& reader) {
  const auto days = schedule::ParseWeekdays(Join(reader.List(&node).value_or(Names{"*"}), ","));
  if (!days) reader.RejectValue(node, days.error().message);
  return days.value_or(0);
}

settings::KeyList WindowKeys(Timetable::Window& window) {
  settings::KeyList keys;
  keys.Custom("days", window.weekdays, ReadWeekdays)
      .As(settings::ValueType::kNames)
      .Help("Such as `mon-fri`. By default all week.");
  keys.Parsed("from", window.from, ParseWindowEdge).Help("A time of day, such as `07:00`.");
  keys.Parsed("to", window.to, ParseWindowEdge).Help("If not after `from`, it is on the next day.");
  keys.Integer("connections", window.value, 1, kMaxConnections)
      .Required()
      .Help("The most requests at once in this window.");
  return keys;
}

std::vector<Timetable::Window> ReadWindows(const settings::Node& list, settings::Reader& reader) {
  if (list.kind != settings::Node::Kind::kList) {
    reader.Reject(
        list, "'timetable' must be a list, as in [{from: '07:00', to: '19:00', connections: 2}]");
  }
  std::vector<Timetable::Window> windows;
  for (settings::Node node : list.children) {
    node.key = list.key;
    windows.push_back({.weekdays = *schedule::ParseWeekdays("*"), .to = kDay});
    settings::MapReader{node, reader}.Read(WindowKeys(windows.back()));
  }
  return windows;
}

struct Limits : Timetable {
  Limits() { usual = Settings().connections; }

  settings::KeyList Keys() {
    settings::KeyList keys;
    keys.Integer("connections", usual, 1, kMaxConnections)
        .Console(settings::Access::kTuning, "Most connections at once")
        .Folded()
        .Help("The most requests at once.");
    keys.Custom("timetable", windows, ReadWindows)
        .Of<Window>("window", WindowKeys)
        .Many(settings::Shape::kList)
        .Help("Other limits at certain times. Where windows overlap, the lowest holds.");
    keys.Parsed("timezone", zone, CheckedZone)
        .NotBlank()
        .With("timetable")
        .Help("Of the timetable. By default the source's.");
    return keys;
  }
};

Timetable ReadLimits(const settings::MapReader& source) {
  const settings::Node* node = source.Find("limits");
  if (node == nullptr) return Limits();
  Timetable limits = settings::ReadMap<Limits>(*node, source.reader);
  if (node->Find("timetable") == nullptr || node->Find("timezone") != nullptr) return limits;
  const settings::Node* zone = source.Find("timezone");
  limits.zone = source.reader.Text(zone).value_or(limits.zone);
  if (zone == nullptr || limits.zone.empty()) {
    source.reader.Reject(*node->Find("timetable"),
                         "a timetable needs a 'timezone', under 'limits' or on the source");
  }
  return limits;
}

}  // namespace

Result<std::string> CheckedUrl(std::string_view text) {
  SPILE_TRY(ParseUrl(Trim(text)));
  return std::string(Trim(text));
}

Result<std::string> CheckedZone(const std::string& text) {
  if (!text.empty()) SPILE_TRY(schedule::CheckZone(text));
  return text;
}

void DeclareLimits(settings::KeyList& keys) {
  keys.Add("limits")
      .Of<Limits>("limits", &Limits::Keys)
      .MayBeEmpty()
      .Console(settings::Access::kTuning)
      .Help("How much load the system may see, from all of the project's processes.");
}

void Settings::Finish(const settings::MapReader& source) {
  name = source.node.key;
  for (const auto& [key, value] : Fields{{"language", language}, {"client", client}}) {
    if (!source.IsKnown(key)) continue;
    if (std::ranges::contains(parameters, "sap-" + key, &Fields::value_type::first)) {
      source.Forbid(key, Format("is also given as sap-{} under 'params'; remove one", key));
    }
    parameters.emplace(parameters.begin(), "sap-" + key, value);
  }
  if (auth == Auth::kCertificate) source.Require("cert_file");
  if (source.Find("auth") == nullptr) source.Forbid("cert_file", "needs `auth: certificate`");
  if (auth == Auth::kBasic && !source.IsPending("auth") && source.Find("password") != nullptr) {
    source.Require("user");
  }
  connections = ReadLimits(source).Most();
}

void Settings::ShareLimits(const settings::MapReader& source) {
  Timetable limits = ReadLimits(source);
  connections = std::min(connections, limits.Most());
  if (limits.windows.empty()) return;
  connections_at = [before = std::move(connections_at), own = std::move(limits)](Micros now) {
    return std::min(before ? before(now) : kMaxConnections, own.At(now));
  };
}

std::string Settings::Origin() const { return ParseUrl(url).value_or(Url()).origin; }

}  // namespace spile::http
