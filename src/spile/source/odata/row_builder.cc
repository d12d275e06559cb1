#include "spile/source/odata/row_builder.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>
#include <simdjson.h>

#include "spile/core/cell.h"
#include "spile/core/surrogates.h"
#include "spile/http/url.h"
#include "spile/source/odata/literal.h"

namespace spile::odata {

RowBuilder::RowBuilder(const Layout& layout, const Batch& like)
    : layout_(layout), rescued_column_(arrow::utf8()) {
  columns_.reserve(layout.properties.size());
  for (const Property* property : layout.properties) {
    columns_.emplace_back(property->column.type);
    edms_.push_back(property->edm);
    if (like) columns_.back().ReserveLike(*like->column(static_cast<int>(columns_.size()) - 1));
  }
}

void RowBuilder::SetNull(const Member& member) {
  if (member.column >= 0 && Claim(member.column)) columns_[member.column].AppendNull();
  for (const Member& inner : member.members) SetNull(inner);
}

void RowBuilder::SetWtf8(int column, std::string_view text) {
  if (!HasSurrogate(text)) return Set(column, text);
  const std::string joined = ToWtf8(ToUtf16(text));
  const bool bytes = edms_[column] == Edm::kString && columns_[column].id() == arrow::Type::BINARY;
  if (bytes || !HasSurrogate(joined)) return Set(column, joined);
  const std::string escaped = EscapeSurrogates(joined);
  if (edms_[column] != Edm::kString) return Reject(column, escaped);
  if (!Claim(column)) return;
  columns_[column].AppendNull();
  const std::string& name = layout_.properties[column]->column.name;
  rescued_.emplace_back(name, escaped);
  if (!IsKey(column)) return;
  Blame(column, Format("holds '{}', with half a surrogate pair, and a key cannot be rescued; keep "
                       "its bytes with `types: {{{}: binary}}`",
                       Abbreviate(escaped), name));
}

void RowBuilder::Reject(int column, std::string_view text) {
  if (Claim(column)) columns_[column].AppendNull();
  Blame(column, Format("holds {}, which is no {}", Abbreviate(text),
                       layout_.properties[column]->column.source_type));
}

void RowBuilder::Bury(std::string_view id) {
  if (!tombstone_id_ || !id.empty()) tombstone_id_ = id;
}

bool RowBuilder::IsKey(int column) const {
  return Contains(layout_.key, layout_.properties[column]->column.name);
}

void RowBuilder::Blame(int column, std::string what) {
  if (!fault_) fault_ = {column, std::move(what)};
}

void RowBuilder::Handle(Outcome outcome, int column, std::string_view text) {
  const Column& described = layout_.properties[column]->column;
  const auto blame = [&](std::string_view why) {
    Blame(column, Format("holds '{}', {}; give it another type, such as `types: {{{}: string}}`",
                         Abbreviate(text), why, described.name));
  };
  if (outcome == Outcome::kShifted) {
    shifted_ = true;
  } else if (outcome == Outcome::kCut) {
    if (IsKey(column)) blame("and cutting a key to the microsecond could make two keys one");
  } else {
    columns_[column].AppendNull();
    if (outcome == Outcome::kUnfit) {
      blame(Format("which does not fit {}",
                   described.time_of_day ? "a time of day" : TypeName(*described.type)));
    } else if (IsKey(column)) {
      blame("which no calendar has, and a key cannot be rescued");
    } else {
      rescued_.emplace_back(described.name, text);
    }
  }
}

void RowBuilder::SetKeyFromId() {
  const Names& source_key = layout_.resource->key;
  for (const auto& [name, value] : ParseKeyPredicate(http::Decode(*tombstone_id_))) {
    const bool only_key = name.empty() && source_key.size() == 1;
    const Member* member = layout_.row.Find(only_key ? source_key.front() : name);
    if (member == nullptr || member->column < 0 || columns_[member->column].length() > rows_) {
      continue;
    }
    if (!value) {
      SetNull(*member);
    } else if (!simdjson::validate_utf8(*value)) {
      Reject(member->column, "broken UTF-8");
    } else if (layout_.properties[member->column]->edm == Edm::kBinary && !layout_.resource->v4) {
      if (Claim(member->column) && !columns_[member->column].AppendText(*value)) {
        Handle(Outcome::kUnfit, member->column, *value);
      }
    } else {
      Set(member->column, *value);
    }
  }
}

RowKind RowBuilder::FillAbsent() {
  RowKind kind = RowKind::kWhole;
  for (int column = 0; column < std::ssize(columns_); ++column) {
    if (columns_[column].length() > rows_) continue;
    columns_[column].AppendNull();
    if (IsKey(column)) Blame(column, "is part of the key, but a row came without it");
    if (!layout_.properties[column]->derived) kind = RowKind::kPartial;
  }
  return kind;
}

Status RowBuilder::EndRow() {
  if (tombstone_id_) SetKeyFromId();
  const RowKind kind = claimed_ == columns_.size() ? RowKind::kWhole : FillAbsent();
  kinds_.push_back(tombstone_id_ ? RowKind::kTombstone : kind);
  if (rescued_.empty()) {
    rescued_column_.AppendNull();
  } else {
    nlohmann::json object;
    for (const auto& [name, text] : rescued_) object[name] = text;
    rescued_column_.AppendBytes(object.dump());
  }
  ++rows_;
  claimed_ = 0;
  rescued_.clear();
  tombstone_id_.reset();
  if (fault_) return std::unexpected(Explain(*fault_));
  return {};
}

Error RowBuilder::Explain(const Fault& fault) {
  Reply reply;
  if (const Status finished = Finish(reply); !finished) return finished.error();
  const std::string row =
      layout_.key.empty()
          ? Format("row {} of a page", rows_)
          : DescribeKey(layout_.key, KeyColumns(*reply.rows, layout_.key).At(rows_ - 1));
  return {ErrorKind::kData, Format("at {}, column {} {}", row,
                                   layout_.properties[fault.column]->column.name, fault.what)};
}

Status RowBuilder::Finish(Reply& reply) {
  arrow::ArrayVector arrays(columns_.size() + 1);
  for (size_t i = 0; i < columns_.size(); ++i) {
    SPILE_ASSIGN(arrays[i], columns_[i].Finish());
  }
  SPILE_ASSIGN(arrays.back(), rescued_column_.Finish());
  reply.rows = arrow::RecordBatch::Make(layout_.schema, rows_, std::move(arrays));
  reply.kinds = std::move(kinds_);
  reply.shifted = shifted_;
  return {};
}

}  // namespace spile::odata
