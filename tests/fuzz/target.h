#pragma once

#include <map>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spile/core/cell.h"
#include "spile/core/error.h"

namespace spile::fuzz {

/// Feeds any bytes to a parser, and ends the program if the outcome is wrong. Returns whether the
/// parser accepted them. Its seeds and past findings lie in `inputs/NAME/`.
using Target = bool (*)(std::string_view input);

std::map<std::string, Target>& Targets();

/// Adds to `Targets`, from the initialiser of a global.
bool Register(std::map<std::string, Target> targets);

void Require(bool holds, std::string_view detail = "",
             std::source_location place = std::source_location::current());

/// The value of a result that must have one.
template <typename T>
T Must(Result<T> result, std::source_location place = std::source_location::current()) {
  if (!result) Require(false, result.error().message, place);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

/// Takes a byte off `input`, as a number below `count`. In seeds, `0` is the first choice.
size_t TakeChoice(std::string_view& input, size_t count);

template <typename T>
const T& TakeOneOf(std::string_view& input, const std::vector<T>& choices) {
  return choices[TakeChoice(input, choices.size())];
}

std::string_view TakeLine(std::string_view& input);

bool IsUtf8(std::string_view text);

/// The cells of a batch, by row. Requires that Arrow finds it sound, with its text in UTF-8.
std::vector<Key> SoundRows(const Batch& batch);

/// The cell that a column of `type` makes of `text`; nothing if it refuses.
std::optional<std::string> CellOf(const Type& type, std::string_view text);

/// An empty folder, always the same one, that goes when the program ends.
std::string EmptyFolder();

/// Makes the folders that it needs, and returns `path`.
std::string WriteFile(std::string path, std::string_view content);

std::string LittleEndian(size_t number, int bytes);

/// Mutation would never hit on a right checksum, so targets pack their input themselves.
std::string Zip(const std::vector<std::pair<std::string, std::string_view>>& files);

}  // namespace spile::fuzz
