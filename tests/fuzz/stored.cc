#include <arrow/type.h>

#include "spile/delta/deletion_vector.h"
#include "spile/delta/features.h"
#include "spile/delta/log.h"
#include "spile/delta/snapshot.h"
#include "spile/delta/statistics.h"
#include "spile/delta/tags.h"
#include "spile/model/build_record.h"
#include "spile/read/read_plan.h"
#include "spile/source/ariba/view.h"
#include "spile/stage/stage.h"
#include "spile/table/erased_keys.h"
#include "spile/table/position.h"
#include "target.h"

namespace spile::fuzz {
namespace {

/// A table's first commit, a blank line, and the file of its deletion vectors.
bool DeltaTable(std::string_view input) {
  const size_t end = std::min(input.find("\n\n"), input.size());
  const std::string folder = EmptyFolder();
  WriteFile(folder + "/" + delta::LogPath(0), input.substr(0, end));
  WriteFile(folder + "/deletion_vector_00000000-0000-0000-0000-000000000000.bin",
            input.substr(std::min(end + 2, input.size())));
  const auto table = delta::LoadSnapshot(LocalStorage(folder), {});
  if (!table) return false;
  bool sound = delta::CheckWritable(*table) && delta::DeclaredRetention(table->metadata);
  for (const std::string& name : table->metadata.partition_columns) {
    Require(table->columns.schema->GetFieldByName(name) != nullptr, name);
  }
  for (const delta::DataFile& file : table->files) {
    Require(file.rows >= 0, "a file has less than no rows");
    sound = delta::DeletedRows(*table->storage, file) && sound;
  }
  return sound && delta::RowsOf(table->files) > 0;
}

/// A commit must survive being written again, also as a checkpoint.
bool DeltaCommit(std::string_view input) {
  auto actions = delta::ParseCommit(input);
  if (!actions) return false;
  actions->info.reset();
  for (delta::DataFile& file : actions->removes) file.tags.clear();
  const std::string text = Must(delta::FormatCommit(*actions));
  if (text.empty()) return false;
  Require(Must(delta::FormatCommit(Must(delta::ParseCommit(text)))) == text, text);
  const auto storage = LocalStorage(EmptyFolder());
  if (!delta::WriteCheckpoint(*storage, 0, *actions)) return false;
  delta::Actions read;
  Must(delta::ReadCheckpoint(*storage, delta::LogPath(0, "checkpoint.parquet"), read));
  Require(Must(delta::FormatCommit(read)) == text, text);
  return true;
}

/// A `schemaString` on one line, then a file's `stats`.
bool DeltaSchema(std::string_view input) {
  const bool mapped = TakeChoice(input, 2) == 1;
  const std::string text(TakeLine(input));
  const auto columns = delta::ParseColumns(text, mapped);
  if (!columns) return false;
  const arrow::Schema& schema = *columns->schema;
  Require(std::ssize(delta::ParseRanges(std::string(input), *columns->physical)) ==
          schema.num_fields());
  if (const auto written = delta::FormatColumns(schema, "")) {
    Require(Must(delta::ParseColumns(*written, false)).schema->Equals(schema), *written);
  }
  return delta::FormatColumns(schema, text).has_value();
}

/// What spile keeps between runs. Whatever it can read, it must read again once it has saved it.
bool State(std::string_view input) {
  const size_t kind = TakeChoice(input, 4);
  const std::string text(input);
  if (kind == 0) {
    const auto position = Position::FromJson(text);
    if (!position) return false;
    const std::string saved = (*position)->ToJson();
    Require(Must(Position::FromJson(saved))->ToJson() == saved);
  } else if (kind == 1) {
    const auto plan = ReadPlan::FromJson(text);
    if (!plan) return false;
    Require(ReadPlan::FromJson(plan->ToJson()).value().ToJson() == plan->ToJson());
  } else if (kind == 2) {
    const auto cursor = ariba::Cursor::FromText(text);
    if (!cursor) return false;
    Require(Must(ariba::Cursor::FromText(cursor->ToText())).ToText() == cursor->ToText());
  } else {
    const std::string folder = EmptyFolder();
    WriteFile(folder + "/slice-0.json", text);
    const auto manifest = Stage(LocalStorage(folder), LocalStorage(folder)).Read("0");
    return manifest && manifest->progress.done;
  }
  return true;
}

/// The same for a tag, a model's build record and a record of erasures.
bool Records(std::string_view input) {
  const size_t kind = TakeChoice(input, 3);
  const std::string text(input);
  if (kind == 0) {
    const std::string folder = EmptyFolder();
    const std::string path = Format("{}/t.jsonl", delta::kTagFolder);
    WriteFile(folder + "/" + path, text);
    const auto storage = LocalStorage(folder);
    const auto tag = delta::ReadTag(storage, "t");
    if (!tag || !delta::ReplaceTag(**tag)) return false;
    Require(delta::FilesOfTags(Must(delta::ReadTags(storage))) == delta::FilesOfTags({**tag}));
  } else if (kind == 1) {
    const auto record = model::BuildRecord::FromJson(text);
    if (!record || !*record) return false;
    std::ignore = (*record)->HasExpired();
    const std::string saved = (*record)->ToJson();
    Require(Must(model::BuildRecord::FromJson(saved)).value().ToJson() == saved, saved);
  } else {
    const auto erased = ErasedKeys::FromJson(text);
    if (!erased || !*erased) return false;
    const auto again = Must(ErasedKeys::FromJson((*erased)->ToJson(/*with_hashes=*/true))).value();
    Require(again.keys == (*erased)->keys && again.hashes == (*erased)->hashes);
    std::ignore = again.Holds(again.Columns(), Key(again.Columns().size(), "1"));
  }
  return true;
}

const bool kStored = Register({{"delta_table", DeltaTable},
                               {"delta_commit", DeltaCommit},
                               {"delta_schema", DeltaSchema},
                               {"state", State},
                               {"records", Records}});

}  // namespace
}  // namespace spile::fuzz
