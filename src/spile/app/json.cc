#include "spile/app/json.h"

#include <cmath>

#include "spile/core/text.h"

namespace spile::app {

std::string Dump(const Json& json) {
  // Only the indented form has a space after each colon. Its line breaks are all between values.
  std::string text = json.dump(0, ' ', false, Json::error_handler_t::replace);
  text = ReplaceAll(text, ",\n", ", ");
  text = ReplaceAll(text, "\n", "");
  // The library has escaped all control characters but DEL and C1, whose first byte is C2.
  if (text.contains('\x7F') || text.contains('\xC2')) return EscapeControls(text);
  return text;
}

void ForEachJsonLine(std::string_view text, int format, const std::function<void(Json&)>& visit) {
  for (const std::string& line : Split(text, '\n')) {
    try {
      if (Json object = Json::parse(line); object["format"] == format) visit(object);
    } catch (const Json::exception&) {
      continue;
    }
  }
}

Json SecondsJson(Micros duration) { return std::round(static_cast<double>(duration) / 1e3) / 1e3; }

std::string EscapeControls(std::string_view text) {
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool c1 = byte == 0xC2 && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    if (byte == '\n' || byte == '\r' || byte == '\t') {
      escaped += byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t";
    } else if (c1 || byte < ' ' || byte == 0x7F) {
      at += c1 ? 1 : 0;
      escaped += "\\u00" + Lower(Hex(text.substr(at, 1)));
    } else {
      escaped += text[at];
    }
  }
  return escaped;
}

}  // namespace spile::app
