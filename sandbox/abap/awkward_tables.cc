#include "sandbox/abap/tables.h"
#include "sandbox/base/text.h"
#include "sandbox/data/values.h"

namespace sandbox::abap {
namespace {

using namespace std::string_view_literals;

/// Neighbouring rows take the values in turn, and a change moves a row to the next.
std::string Cycle(const Row& row, std::initializer_list<std::string_view> values) {
  return std::string(values.begin()[(row.id + row.revision.Edits()) % values.size()]);
}

/// Their first halves are all the same.
std::string Guid(const Row& row) { return Format("0050568A1EDF1EEF{:016X}", row.id * 0x9E37ULL); }

std::string ShortStamp(const Row& row) {
  return std::to_string(NumericStamp(row.revision.changed));
}

std::string LongStamp(const Row& row) {
  return Format("{}.{:07}", ShortStamp(row), row.revision.changed % kSecond);
}

std::string Moment(const Row& row) {
  const Ticks changed = row.revision.changed;
  if (row.id % 5 == 0) return "";
  return Format("{}.{:07}", FormatDateTime(Floor(changed, kSecond)), changed % kSecond);
}

std::string Words(const Row& row) {
  return Cycle(row, {"Ash;Elm", "a|b,c\td", "  indented", "", "AB\0CD"sv, "𠮷野家 😀",
                     "O'Neil \"&\" <x>", "line\r\nbreak", "back\\slash\\n", "Größe",
                     "12345678901234567890", "😀😀😀😀😀😀😀😀😀😀", "*.0"});
}

std::string Date(const Row& row) {
  return Cycle(row, {"20240229", "00000000", "", "20230229", "99991231", "00010101", "2024AB01",
                     "20241301", "15821010", "19691231", "20240101"});
}

std::string Time(const Row& row) {
  return Cycle(row, {"000000", "235959", "240000", "", "126100", "081500", "120000"});
}

/// What the classic RFC_READ_TABLE carries unharmed.
Table Flat() {
  return Define(
      "ZFLAT", "Awkward values of flat types",
      {{"MANDT CLNT key"},
       {"ID CHAR 10 key alpha", OrderNumber},
       {"WORDS CHAR 20", Words},
       {"DIGITS NUMC 8",
        [](const Row& r) { return Cycle(r, {"00000000", "00004711", "99999999"}); }},
       {"PERIOD ACCP", [](const Row& r) { return Cycle(r, {"202401", "000000"}); }},
       {"SPRAS LANG", [](const Row& r) { return Cycle(r, {"E", "D", "1", "d", ""}); }},
       {"DUE_DATE DATS", Date},
       {"DUE_TIME TIMS", Time},
       {"RATE DEC 9 5",
        [](const Row& r) { return Cycle(r, {"-2.50000", "0.00000", "123.45678"}); }},
       {"AMOUNT CURR 15 2 ref:ZFLAT-WAERS",
        [](const Row& r) { return Cycle(r, {"12.34", "-0.01", "999999999999.99", "0.00"}); }},
       {"WAERS CUKY", [](const Row& r) { return Cycle(r, {"EUR", "JPY", "KWD"}); }},
       {"MENGE QUAN 13 3 ref:ZFLAT-MEINS",
        [](const Row& r) { return Cycle(r, {"0.001", "-7.500"}); }},
       {"MEINS UNIT 3 =KG"},
       {"TINY INT1", [](const Row& r) { return Cycle(r, {"0", "255", "128"}); }},
       {"SMALL INT2", [](const Row& r) { return Cycle(r, {"32767", "-9999", "0"}); }},
       {"WHOLE INT4", [](const Row& r) { return Cycle(r, {"2147483647", "-1234567", "0"}); }},
       {"CHANGED_S DEC 15 domain:TZNTSTMPS", ShortStamp}});
}

/// Numbers that need more characters than they have digits.
Table Overflowing() {
  return Define(
      "ZPACKED", "Numbers that fill their fields",
      {{"MANDT CLNT key"},
       {"ID CHAR 10 key alpha", OrderNumber},
       {"SHARE DEC 3 1", [](const Row& r) { return Cycle(r, {"9.9", "10.0", "-0.5", "99.9"}); }},
       {"HUGE DEC 31 2",
        [](const Row& r) {
          return Cycle(
              r, {"99999999999999999999999999999.99", "-12345678901234567890123456789.01", "0.01"});
        }},
       {"LEAST INT4", [](const Row& r) { return Cycle(r, {"-2147483648", "1"}); }},
       {"BIG INT8", [](const Row& r) {
          return Cycle(r, {"9223372036854775807", "-9223372036854775808", "9007199254740993"});
        }}});
}

Table Stamped() {
  return Define(
      "ZSTAMPS", "Orders with time stamps",
      {{"MANDT CLNT key"},
       {"ID CHAR 10 key alpha", OrderNumber},
       {"VERSION INT4", [](const Row& r) { return std::to_string(r.revision.version); }},
       {"CHANGED_S DEC 15 domain:TZNTSTMPS", ShortStamp},
       {"CHANGED_L DEC 21 7 domain:TZNTSTMPL", LongStamp},
       {"NEVER DEC 21 7 domain:TZNTSTMPL"},
       {"CHANGED_ON DATS", [](const Row& r) { return Dats(SystemTime(r.revision.changed)); }},
       {"CHANGED_AT TIMS", [](const Row& r) { return Tims(SystemTime(r.revision.changed)); }}});
}

Table Remainder() {
  return Define(
      "", "",
      {{"CHANGED_L DEC 21 7 domain:TZNTSTMPL", LongStamp},
       {"MOMENT UTCL", Moment},
       {"RATIO FLTP 16 16",
        [](const Row& r) {
          return Cycle(r, {"0", "0.30000000000000004", "-1.5", "1e-20", "1.7976931348623157e+308"});
        }},
       {"DF16 D16D 15 4", [](const Row& r) { return Cycle(r, {"-12345678901.2345", "0.0000"}); }},
       {"DF34 D34D 31 9",
        [](const Row& r) {
          return Cycle(r, {"1234567890123456789012.123456789", "-0.000000001"});
        }},
       {"FLOAT16 D16R", [](const Row& r) { return Cycle(r, {"1.5", "-1.234567890123456E+100"}); }},
       {"FLOAT34 D34R",
        [](const Row& r) { return Cycle(r, {"0.1234567890123456789012345678901234", "0"}); }},
       {"BYTES RAW 2", [](const Row& r) { return Cycle(r, {"CAFE", "0000", "00FF"}); }},
       {"SHORT SSTR 40", Words},
       {"NOTE STRG",
        [](const Row& r) { return r.id % 50 ? Words(r) : std::string(5000, 'n') + ' '; }},
       {"BLOB RSTR", [](const Row& r) { return Cycle(r, {"", "00", "DEADBEEF00"}); }}});
}

Table Joined(std::string name, std::string text, std::initializer_list<Table> parts) {
  Table whole{.name = std::move(name), .text = std::move(text)};
  for (const Table& part : parts) {
    for (const Field& field : part.fields) {
      if (!field.key || &part == parts.begin()) whole.fields.push_back(field);
    }
  }
  return whole;
}

}  // namespace

std::vector<Table> AwkwardTables(const DataSet& data) {
  // A table can have one long field, which comes last and follows its length.
  const Table long_text = Define("", "", {{"LONG_LEN INT2 =300"}, {"LONG_TEXT LCHR 300", Words}});
  const Table long_raw =
      Define("", "", {{"/SBX/LEN INT2 =256"}, {"/SBX/DATA LRAW 256", [](const Row& r) {
                                                 return Guid(r).append(480, '0');
                                               }}});
  const Table guid = Define("", "", {{"MANDT CLNT key"}, {"GUID RAW 16 key", Guid}});
  const Table id = Define("", "", {{"MANDT CLNT key"}, {"ID CHAR 10 key alpha", OrderNumber}});

  std::vector<Table> tables{
      Flat(),
      Overflowing(),
      Stamped(),
      Joined("ZTYPES", "Every type", {Flat(), Overflowing(), Remainder(), long_text}),
      Joined("/SBX/TYPES", "Every type, in a namespace",
             {guid, Flat(), Overflowing(), Remainder(), long_raw}),
      Joined("/SBX/FLAT", "Flat types, in a namespace",
             {Flat(), Define("", "", {{"/SBX/ORDER CHAR 10 alpha", OrderNumber}})}),
      Joined("ZGUIDS", "Keyed by bytes", {guid, Define("", "", {{"ID CHAR 10", OrderNumber}})}),
      Joined("ZSHORT", "A short string", {id, Define("", "", {{"SHORT SSTR 40", Words}})})};
  for (Table& table : tables) table = Over(data, Entity::kOrder, std::move(table));
  return tables;
}

}  // namespace sandbox::abap
