#include <algorithm>
#include <array>

#include "sandbox/abap/function.h"
#include "sandbox/abap/open_sql.h"
#include "sandbox/base/text.h"

namespace sandbox::abap {
namespace {

using enum Kind;
using Fields = std::vector<const Field*>;

struct Variant {
  std::string name;
  /// Of the lines of DATA; or, if there are several, of the TBLOUT tables.
  std::vector<size_t> widths{512};
  bool aligned = false;  ///< It can read tables that have a FLTP field.
  bool typed = false;    ///< It can read the other fields of tables that have strings.
  bool patched = false;  ///< It has GET_SORTED and ET_DATA.
};

Member FieldList() {
  return TableOf("FIELDS", "FIELDNAME c30, OFFSET n6, LENGTH n6, TYPE c1, FIELDTEXT c60");
}

std::string OutputName(const Variant& variant, size_t width) {
  return variant.widths.size() == 1 ? "DATA" : Format("TBLOUT{}", width);
}

/// ABAP's MOVE of a number to a text field: the sign trails, and what does not fit is lost.
std::string MoveNumber(std::string text, size_t width) {
  if (text.starts_with('-')) {
    text = text.substr(1) + '-';
  } else if (text.size() < width) {
    text += ' ';
  }
  if (text.size() > width) return '*' + text.substr(text.size() - width + 1);
  return text.insert(0, width - text.size(), ' ');
}

/// How much of a line the text takes. The code pages from 8000 to 8599 have double bytes.
size_t Extent(std::string_view text, int code_page) {
  if (code_page < 8000 || code_page >= 8600) return Utf16Length(text);
  size_t bytes = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<unsigned char>(text[at]);
    const std::string_view letter = text.substr(at, 3);
    const bool half_width = code_page == 8000 && letter >= "｡" && letter <= "ﾟ";
    bytes += lead < 0x80 || half_width ? 1 : lead >= 0xC0 ? 2 : 0;
  }
  return bytes;
}

/// The value in a slot of the field's dictionary length.
void AppendSlot(std::string& line, const Field& field, std::string value, int code_page) {
  const auto width = static_cast<size_t>(field.length);
  switch (field.type->kind) {
    case kPacked:
    case kInteger:
    case kDecimalFloat:
      line += MoveNumber(std::move(value), width);
      return;
    case kFloat: {
      const double number = std::strtod(value.c_str(), nullptr);
      value = Format("{: .9E}", number);
      if (value.size() > width) value = Format("{: .8E}", number);
      break;
    }
    case kBytes:
      value.resize(width);
      break;
    case kMoment:
      std::ranges::replace(value, 'T', ' ');
      break;
    default:
      break;
  }
  line.append(value).append(width - std::min(width, Extent(value, code_page)), ' ');
}

/// The value as the user sees it, whose settings are German.
std::string Displayed(const Field& field, std::string value, const Faults& faults) {
  const Kind kind = field.type->kind;
  if (kind == kText || kind == kDigits || kind == kBytes) return value;
  if (kind == kDate || kind == kTime) {
    value.resize(field.length, ' ');
    return kind == kDate
               ? Format("{}.{}.{}", value.substr(6), value.substr(4, 2), value.substr(0, 4))
               : Format("{}:{}:{}", value.substr(0, 2), value.substr(2, 2), value.substr(4));
  }
  if (kind == kFloat && !faults.bare_numbers)
    value = Format("{:.16E}", std::strtod(value.c_str(), nullptr));
  const char decimal_mark = faults.english_numbers ? '.' : ',';
  std::ranges::replace(value, '.', decimal_mark);
  if (kind == kMoment || value.find_first_of("eE") != std::string::npos) return value;
  if (const size_t mark = value.find(decimal_mark);
      faults.bare_numbers && mark == value.find_last_not_of('0') && mark != std::string::npos) {
    value.resize(mark);
  }
  if (value.starts_with('-')) value = value.substr(1) + '-';
  for (size_t at = std::min(value.find_first_of(".,-"), value.size()); at > 3; at -= 3) {
    value.insert(at - 3, faults.english_numbers ? "," : ".");
  }
  return value;
}

Outcome<const Table*> Open(const Variant& variant, Session& session, const std::string& name) {
  const Table* table = session.Find(name);
  if (!table || (table->category == "STOB" && !variant.patched))
    return Raise("TABLE_NOT_AVAILABLE");
  if (table->forbidden) return Raise("NOT_AUTHORIZED");
  if (table->category == "INTTAB") return Raise("TABLE_WITHOUT_DATA");
  return table;
}

Outcome<Fields> Choose(const Table& table, const Node& wanted, bool delimited) {
  Fields fields;
  for (const Node& row : wanted.children) {
    fields.push_back(table.Find(row["FIELDNAME"].text));
    if (!fields.back()) return Raise("FIELD_NOT_VALID");
  }
  if (fields.empty()) {
    for (const Field& field : table.fields) fields.push_back(&field);
  }
  if (!delimited)
    std::erase_if(fields, [](const Field* field) { return field->type->name == "SSTR"; });
  return fields;
}

/// The classic function selects every field into a buffer of characters, whichever are wanted.
Outcome<> CheckWorkArea(const Variant& variant, const Table& table, const Fields& chosen,
                        bool delimited) {
  for (const Field& field : table.fields) {
    const bool is_read = !variant.typed || (!delimited && std::ranges::contains(chosen, &field));
    if (is_read && field.type->IsString() && field.type->name != "SSTR") {
      return Dump("ASSIGN_CASTING_ILLEGAL_CAST",
                  "Error with ASSIGN ... CASTING in program SAPLSDTX");
    }
  }
  const auto is_float = [](const Field& field) { return field.type->kind == kFloat; };
  if (!variant.aligned && std::ranges::any_of(table.fields, is_float)) {
    return Dump("ASSIGN_BASE_WRONG_ALIGNMENT",
                "Error in ASSIGN in program SAPLSDTX: wrong alignment");
  }
  return {};
}

Outcome<std::vector<Row>> Fetch(const Variant& variant, Session& session, const Table& table,
                                const Node& call) {
  std::vector<std::string> lines;
  for (const Node& row : call["OPTIONS"].children) lines.push_back(row["TEXT"].text);
  const auto skip = static_cast<size_t>(ParseDigits(call["ROWSKIPS"].text).value_or(0));
  const auto count = static_cast<size_t>(ParseDigits(call["ROWCOUNT"].text).value_or(0));
  const bool sorted = call["GET_SORTED"].text == "X";
  session.note += Format(" ROWSKIPS={} ROWCOUNT={} WHERE {}", skip, count, Join(lines, " "));
  if (variant.patched && skip > 0 && (!sorted || count == 0 || skip % count != 0)) {
    return Raise("OPTION_NOT_VALID");
  }
  SANDBOX_LET(where, ParseWhere(table, lines));

  const auto memory = static_cast<size_t>(session.faults.dump_above);
  const size_t limit = count == 0 ? memory + 1 : std::min(count, memory + 1);
  std::vector<Row> rows =
      Select(table, where, skip + limit,
             sorted || session.faults.rows_in_order ? nullptr : &session.random);
  rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(std::min(skip, rows.size())));
  if (rows.size() > memory) {
    return Dump("TSV_TNEW_PAGE_ALLOC_FAILED",
                "No more memory available to add rows to an internal table");
  }
  if (session.faults.timeout_above > 0 && std::ssize(rows) > session.faults.timeout_above) {
    return Dump("TIME_OUT", "Time limit exceeded");
  }
  session.rows = rows.size();
  return rows;
}

std::string Line(const Fields& fields, const Row& row, const std::string& delimiter, bool delimited,
                 const Faults& faults) {
  std::string line;
  for (const Field* const& field : fields) {
    if (&field != fields.data()) line += delimiter;
    if (delimited) {
      line += Displayed(*field, field->get(row), faults);
    } else {
      AppendSlot(line, *field, field->get(row), faults.code_page);
    }
  }
  if (!delimited) line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

Outcome<std::vector<Node>> Read(const Variant& variant, Session& session, const Node& call) {
  session.note += ' ' + call["QUERY_TABLE"].text;
  const bool delimited =
      variant.patched && (session.faults.et_data_only || call["USE_ET_DATA_4_RETURN"].text == "X");
  const std::string& delimiter = call["DELIMITER"].text;
  SANDBOX_LET(table, Open(variant, session, call["QUERY_TABLE"].text));
  SANDBOX_LET(fields, Choose(*table, call["FIELDS"], delimited));
  if (variant.patched && session.faults.et_data_on_request && !delimited) {
    return std::vector<Node>{{"FIELDS"}};
  }

  const Member list_type = FieldList();
  std::vector<Node> exports{{"FIELDS"}};
  size_t width = 0;
  for (const Field* field : fields) {
    if (width > 0) width += Utf16Length(delimiter);
    exports.front().children.push_back(
        RowOf(list_type, {field->name, Format("{:06}", width), Format("{:06}", field->length),
                          std::string(1, field->type->internal), Lower(field->name)}));
    width += field->length;
  }
  if (!call["NO_DATA"].text.empty()) return exports;
  const auto fitting = std::ranges::lower_bound(variant.widths, width);
  if (!delimited && fitting == variant.widths.end()) return Raise("DATA_BUFFER_EXCEEDED");
  SANDBOX_TRY(CheckWorkArea(variant, *table, fields, delimited));
  SANDBOX_LET(rows, Fetch(variant, session, *table, call));
  session.columns = fields.size();

  Node data{delimited ? "ET_DATA" : OutputName(variant, *fitting)};
  for (const Row& row : rows) {
    data.children.emplace_back("item").children.emplace_back(
        delimited ? "LINE" : "WA", Line(fields, row, delimiter, delimited, session.faults));
  }
  exports.push_back({"OUT_TABLE", data.name});
  exports.push_back(std::move(data));
  return exports;
}

Function Declare(const Variant& variant) {
  std::vector<Member> members =
      Members("QUERY_TABLE c30, DELIMITER c1, NO_DATA c1, ROWSKIPS i, ROWCOUNT i");
  if (variant.patched) {
    members.append_range(Members("GET_SORTED c1, USE_ET_DATA_4_RETURN c1"));
    members.push_back(TableOf("ET_DATA", "LINE string", rfc::Direction::kExport));
  }
  if (variant.widths.size() > 1)
    members.append_range(Members("OUT_TABLE c30", rfc::Direction::kExport));
  members.push_back(TableOf("OPTIONS", "TEXT c72"));
  members.push_back(FieldList());
  for (size_t width : variant.widths) {
    members.push_back(TableOf(OutputName(variant, width), Format("WA c{}", width)));
  }
  return {{variant.name, rfc::Type::kStructure, 0, std::move(members)},
          [variant](Session& session, const Node& call) { return Read(variant, session, call); }};
}

}  // namespace

std::vector<Function> ReadTableFunctions(const Faults& faults) {
  const bool patched =
      faults.patched_read_table || faults.et_data_only || faults.et_data_on_request;
  const std::vector<size_t> wide{128, 512, 2048, 8192, 30'000};
  std::vector<Function> functions{Declare({"RFC_READ_TABLE", {512}, patched, patched, patched}),
                                  Declare({"Z_READ_TABLE", {4000}, true})};
  if (!faults.no_bbp_read_table) functions.push_back(Declare({"BBP_RFC_READ_TABLE", {512}, true}));
  if (faults.sapds_read_table)
    functions.push_back(Declare({"/SAPDS/RFC_READ_TABLE2", wide, true, true}));
  if (faults.bods_read_table)
    functions.push_back(Declare({"/BODS/RFC_READ_TABLE2", wide, true, true}));
  return functions;
}

}  // namespace sandbox::abap
