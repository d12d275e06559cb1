#include "spile/importer/dotnet_time.h"

#include <algorithm>

#include "spile/core/calendar.h"
#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::importer {
namespace {

/// Unicode CLDR's mapping of Windows zones, whose names are given without " Standard Time".
constexpr std::string_view kWindowsZones =
    "AUS Central=Australia/Darwin;AUS Eastern=Australia/Sydney;Afghanistan=Asia/Kabul;"
    "Alaskan=America/Anchorage;Aleutian=America/Adak;Altai=Asia/Barnaul;Arab=Asia/Riyadh;"
    "Arabian=Asia/Dubai;Arabic=Asia/Baghdad;Argentina=America/Argentina/Buenos_Aires;"
    "Astrakhan=Europe/Astrakhan;Atlantic=America/Halifax;Aus Central W.=Australia/Eucla;"
    "Azerbaijan=Asia/Baku;Azores=Atlantic/Azores;Bahia=America/Bahia;Bangladesh=Asia/Dhaka;"
    "Belarus=Europe/Minsk;Bougainville=Pacific/Bougainville;Canada Central=America/Regina;"
    "Cape Verde=Atlantic/Cape_Verde;Caucasus=Asia/Yerevan;Cen. Australia=Australia/Adelaide;"
    "Central America=America/Guatemala;Central Asia=Asia/Bishkek;Central Brazilian=America/Cuiaba;"
    "Central Europe=Europe/Budapest;Central European=Europe/Warsaw;"
    "Central Pacific=Pacific/Guadalcanal;Central=America/Chicago;"
    "Central (Mexico)=America/Mexico_City;Chatham Islands=Pacific/Chatham;China=Asia/Shanghai;"
    "Cuba=America/Havana;Dateline=Etc/GMT+12;E. Africa=Africa/Nairobi;"
    "E. Australia=Australia/Brisbane;E. Europe=Europe/Chisinau;E. South America=America/Sao_Paulo;"
    "Easter Island=Pacific/Easter;Eastern=America/New_York;Eastern (Mexico)=America/Cancun;"
    "Egypt=Africa/Cairo;Ekaterinburg=Asia/Yekaterinburg;FLE=Europe/Kyiv;Fiji=Pacific/Fiji;"
    "GMT=Europe/London;GTB=Europe/Bucharest;Georgian=Asia/Tbilisi;Greenland=America/Nuuk;"
    "Greenwich=Atlantic/Reykjavik;Haiti=America/Port-au-Prince;Hawaiian=Pacific/Honolulu;"
    "India=Asia/Kolkata;Iran=Asia/Tehran;Israel=Asia/Jerusalem;Jordan=Asia/Amman;"
    "Kaliningrad=Europe/Kaliningrad;Korea=Asia/Seoul;Libya=Africa/Tripoli;"
    "Line Islands=Pacific/Kiritimati;Lord Howe=Australia/Lord_Howe;Magadan=Asia/Magadan;"
    "Magallanes=America/Punta_Arenas;Marquesas=Pacific/Marquesas;Mauritius=Indian/Mauritius;"
    "Middle East=Asia/Beirut;Montevideo=America/Montevideo;Morocco=Africa/Casablanca;"
    "Mountain=America/Denver;Mountain (Mexico)=America/Mazatlan;Myanmar=Asia/Yangon;"
    "N. Central Asia=Asia/Novosibirsk;Namibia=Africa/Windhoek;Nepal=Asia/Kathmandu;"
    "New Zealand=Pacific/Auckland;Newfoundland=America/St_Johns;Norfolk=Pacific/Norfolk;"
    "North Asia East=Asia/Irkutsk;North Asia=Asia/Krasnoyarsk;North Korea=Asia/Pyongyang;"
    "Omsk=Asia/Omsk;Pacific SA=America/Santiago;Pacific=America/Los_Angeles;"
    "Pacific (Mexico)=America/Tijuana;Pakistan=Asia/Karachi;Paraguay=America/Asuncion;"
    "Qyzylorda=Asia/Qyzylorda;Romance=Europe/Paris;Russia Time Zone 10=Asia/Srednekolymsk;"
    "Russia Time Zone 11=Asia/Kamchatka;Russia Time Zone 3=Europe/Samara;Russian=Europe/Moscow;"
    "SA Eastern=America/Cayenne;SA Pacific=America/Bogota;SA Western=America/La_Paz;"
    "SE Asia=Asia/Bangkok;Saint Pierre=America/Miquelon;Sakhalin=Asia/Sakhalin;Samoa=Pacific/Apia;"
    "Sao Tome=Africa/Sao_Tome;Saratov=Europe/Saratov;Singapore=Asia/Singapore;"
    "South Africa=Africa/Johannesburg;South Sudan=Africa/Juba;Sri Lanka=Asia/Colombo;"
    "Sudan=Africa/Khartoum;Syria=Asia/Damascus;Taipei=Asia/Taipei;Tasmania=Australia/Hobart;"
    "Tocantins=America/Araguaina;Tokyo=Asia/Tokyo;Tomsk=Asia/Tomsk;Tonga=Pacific/Tongatapu;"
    "Transbaikal=Asia/Chita;Turkey=Europe/Istanbul;Turks And Caicos=America/Grand_Turk;"
    "US Eastern=America/Indiana/Indianapolis;US Mountain=America/Phoenix;UTC+12=Etc/GMT-12;"
    "UTC+13=Etc/GMT-13;UTC-02=Etc/GMT+2;UTC-08=Etc/GMT+8;UTC-09=Etc/GMT+9;UTC-11=Etc/GMT+11;"
    "Ulaanbaatar=Asia/Ulaanbaatar;Venezuela=America/Caracas;Vladivostok=Asia/Vladivostok;"
    "Volgograd=Europe/Volgograd;W. Australia=Australia/Perth;W. Central Africa=Africa/Lagos;"
    "W. Europe=Europe/Berlin;W. Mongolia=Asia/Hovd;West Asia=Asia/Tashkent;West Bank=Asia/Hebron;"
    "West Pacific=Pacific/Port_Moresby;Yakutsk=Asia/Yakutsk;Yukon=America/Whitehorse;";

/// What `count` times the pattern's `letter` stands for. `stamp` is `YYYYMMDDhhmmssfffffff`.
std::optional<std::string> SpellPatternLetter(char letter, size_t count, const std::string& stamp) {
  if (letter == 'y') return stamp.substr(count > 2 ? 0 : 2, count > 2 ? 4 : 2);
  if (letter == 'f') return stamp.substr(14, count);
  if (letter == 'K') return "Z";
  if (std::string_view("Fgtz%").contains(letter)) return std::nullopt;
  const size_t field = std::string_view("MdHms").find(letter == 'h' ? 'H' : letter);
  if (field == std::string_view::npos) return std::string(count, letter);
  if (count > 2) return std::nullopt;
  int64_t number = ParseInteger(stamp.substr(4 + 2 * field, 2)).value_or(0);
  if (letter == 'h') number = (number + 11) % 12 + 1;
  return count == 2 ? Format("{:02}", number) : std::to_string(number);
}

}  // namespace

std::optional<std::string> FormatDotNetTime(Micros instant, std::string_view pattern) {
  if (pattern == "o" || pattern == "O") pattern = "yyyy-MM-ddTHH:mm:ss.fffffffK";
  if (pattern == "s") pattern = "yyyy-MM-ddTHH:mm:ss";
  if (pattern.size() < 2) return std::nullopt;
  const std::string stamp =
      FormatStamp(instant) + Format("{:06}0", (instant - kFirstInstant) % kSecond);
  std::string text;
  while (!pattern.empty()) {
    const char letter = pattern.front();
    size_t used = std::min(pattern.find_first_not_of(letter), pattern.size());
    if (letter == '\'' || letter == '"') {
      used = std::min(pattern.find(letter, 1), pattern.size() - 1) + 1;
      text += pattern.substr(1, used - 2);
    } else if (letter == '\\') {
      used = std::min<size_t>(2, pattern.size());
      text += pattern.substr(1, 1);
    } else if (const auto spelt = SpellPatternLetter(letter, used, stamp)) {
      text += *spelt;
    } else {
      return std::nullopt;
    }
    pattern.remove_prefix(used);
  }
  return text;
}

bool IsFaultyPattern(std::string_view pattern) {
  return (pattern.contains("hh") && !pattern.contains("tt")) ||
         (pattern.contains("ss") && !pattern.contains("mm")) ||
         (pattern.contains("mm") && pattern.contains("dd") && !pattern.contains('M'));
}

std::optional<Micros> ParseTimeSpan(std::string_view text) {
  const size_t dot = text.find('.');
  const bool has_days = dot < text.find(':');
  const int64_t days = has_days ? ParseInteger(text.substr(0, dot)).value_or(-1) : 0;
  const ParsedTime time = ParseTimeOfDay(has_days ? text.substr(dot + 1) : text);
  if (days < 0 || days > 10'000 || time.state != ParsedTime::State::kValid) return std::nullopt;
  return days * kDay + time.micros;
}

std::optional<std::string> IanaZone(std::string_view name) {
  const std::string wanted = ReplaceAll(Lower(Trim(name)), " standard time", "");
  if (wanted.empty() || wanted == "utc") return "UTC";
  for (const std::string& pair : Split(kWindowsZones, ';')) {
    if (Lower(pair).starts_with(wanted + "=")) return pair.substr(wanted.size() + 1);
  }
  return WallClock(0, name) ? std::optional(std::string(name)) : std::nullopt;
}

}  // namespace spile::importer
