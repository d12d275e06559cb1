#include "spile/source/abap/read_table/system_info.h"

#include "spile/core/calendar.h"

namespace spile::abap {
namespace {

constexpr char kInfoStructure[] = "RFCSI_EXPORT";

/// Calls a function that spile can do without. Its refusal is an empty answer.
Result<Answer> InvokeOptional(Caller& caller, const Call& call, const Context& context) {
  auto answer = caller.Invoke(call, context);
  if (!answer && answer.error().kind == ErrorKind::kRefused) return Answer{};
  return answer;
}

std::string TextAfter(std::string_view text, std::string_view label, size_t size) {
  const size_t at = text.find(label);
  return at == std::string_view::npos ? "" : std::string(text.substr(at + label.size(), size));
}

}  // namespace

Result<RfcSystemInfo> AskSystemInfo(Caller& caller, const Context& context) {
  const Names fields = {"RFCSYSID", "RFCCHARTYP", "RFCTZONE", "RFCDAYST"};
  const Call call{.function = "RFC_SYSTEM_INFO",
                  .outputs = {{kInfoStructure, fields, Call::Output::Kind::kExportedStructure}}};
  SPILE_ASSIGN(Answer answer, InvokeOptional(caller, call, context));
  const std::vector<std::string_view>& cells = answer.tables[kInfoStructure];
  if (cells.size() < fields.size()) return RfcSystemInfo{};
  RfcSystemInfo info{Abbreviate(Trim(cells[0])), Abbreviate(Trim(cells[1]))};
  // ABAP may write the sign after the digits.
  const auto seconds = ParseInteger(Trim(ReplaceAll(cells[2], "-", "")));
  if (seconds && *seconds <= kDay / kSecond) {
    const Micros summer = Trim(cells[3]) == "X" ? kHour : 0;
    info.utc_offset = (cells[2].contains('-') ? -*seconds : *seconds) * kSecond + summer;
  }
  return info;
}

Result<std::optional<Micros>> AskSystemTime(Caller& caller, const Context& context) {
  const Call call{.function = "STFC_CONNECTION", .exports = {"RESPTEXT"}};
  SPILE_ASSIGN(Answer answer, InvokeOptional(caller, call, context));
  // Such as "SAP R/3 Rel. 750   Sysid: DEV   Date: 20240701   Time: 120000   Logon_Data: ...".
  const std::string& text = answer.exports["RESPTEXT"];
  const std::string stamp = TextAfter(text, "Date: ", 8) + TextAfter(text, "Time: ", 6);
  const ParsedTime time = ParseStamp(stamp);
  if (stamp.size() != 14 || time.state != ParsedTime::State::kValid) return std::nullopt;
  return time.micros;
}

}  // namespace spile::abap
