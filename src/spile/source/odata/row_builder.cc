#include "spile/source/odata/row_builder.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <simdjson.h>

#include "spile/core/surrogates.h"
#include "spile/http/url.h"

namespace spile::odata {

const Member* Member::Find(std::string_view wanted) const {
  const auto found = std::ranges::find(members, wanted, &Member::name);
  return found == members.end() ? nullptr : &*found;
}

Layout::Layout(const Resource& resource, const Names& columns, Names key)
    : resource(&resource), key(std::move(key)) {
  std::vector<Column> described;
  for (const std::string& name : columns) {
    const Property* property = resource.Find(name);
    Member* member = &row;
    for (const std::string& step : property->path) {
      const auto found = std::ranges::find(member->members, step, &Member::name);
      member = found == member->members.end() ? &member->members.emplace_back(step) : &*found;
    }
    member->column = static_cast<int>(properties.size());
    properties.push_back(property);
    described.push_back(property->column);
  }
  schema = SchemaOf(described);
  if (!resource.collection) {
    // v2 wraps a function's single result in a member of the function's name.
    Member wrapper = resource.primitive ? row.members.front() : row;
    wrapper.name = resource.name.substr(resource.name.rfind('.') + 1);
    row.members.push_back(std::move(wrapper));
  }
}

RowBuilder::RowBuilder(const Layout& layout, const Batch& like)
    : layout_(layout), batch_(layout.schema, layout.key) {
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
  if (edms_[column] != Edm::kString) return Reject(column, EscapeSurrogates(joined));
  if (!Claim(column)) return;
  columns_[column].AppendNull();
  batch_.Reject(ColumnAt(column), rows_, ValueError::kHalfCharacter, joined,
                Format("Keep its bytes with `types: {{{}: binary}}`", ColumnAt(column).name));
}

void RowBuilder::SetUnchecked(int column, std::string_view bytes) {
  if (!IsWtf8(bytes)) return Reject(column, "broken UTF-8");
  SetWtf8(column, bytes);
}

void RowBuilder::Reject(int column, std::string_view text) {
  if (Claim(column)) columns_[column].AppendNull();
  batch_.SetError(
      ColumnAt(column), rows_,
      Format("holds {}, which is no {}", Abbreviate(text), ColumnAt(column).source_type));
}

void RowBuilder::RejectRepeat(int column) {
  batch_.SetError(ColumnAt(column), rows_, "is sent twice");
}

void RowBuilder::MarkDeleted(std::string_view id) {
  if (!tombstone_id_ || !id.empty()) tombstone_id_ = id;
}

void RowBuilder::Handle(Outcome outcome, int column, std::string_view text) {
  if (outcome == Outcome::kShifted) {
    shifted_ = true;
  } else if (outcome == Outcome::kCut) {
    batch_.Reject(ColumnAt(column), rows_, ValueError::kAmbiguous, text);
  } else {
    columns_[column].AppendNull();
    const bool impossible = outcome == Outcome::kImpossible;
    batch_.Reject(ColumnAt(column), rows_,
                  impossible ? ValueError::kImpossible : ValueError::kDoesNotFit, text);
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
        Handle(Outcome::kDoesNotFit, member->column, *value);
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
    if (batch_.IsKey(ColumnAt(column))) {
      batch_.SetError(ColumnAt(column), rows_, "is part of the key, but a row came without it");
    }
    if (!layout_.properties[column]->derived) kind = RowKind::kPartial;
  }
  return kind;
}

void RowBuilder::EndRow() {
  if (tombstone_id_) SetKeyFromId();
  const RowKind kind = claimed_ == columns_.size() ? RowKind::kWhole : FillAbsent();
  kinds_.push_back(tombstone_id_ ? RowKind::kTombstone : kind);
  ++rows_;
  claimed_ = 0;
  tombstone_id_.reset();
}

Status RowBuilder::Finish(Reply& reply) {
  arrow::ArrayVector arrays;
  for (ColumnBuilder& column : columns_) {
    SPILE_ASSIGN(arrays.emplace_back(), column.Finish());
  }
  SPILE_ASSIGN(reply.rows, batch_.Finish(std::move(arrays), rows_));
  reply.kinds = std::move(kinds_);
  reply.shifted = shifted_;
  return {};
}

}  // namespace spile::odata
