#include "spile/source/abap/addon/digest.h"

#include <array>

#include <openssl/sha.h>

#include "spile/source/abap/table/dictionary.h"

namespace spile::abap {
namespace {

constexpr size_t kDigestDigits = 32;

/// Takes so many fields off the front of a line, each with the tab before it.
std::string_view TakeFields(std::string_view& line, int64_t fields) {
  size_t size = 0;
  for (; size < line.size(); ++size) {
    fields -= line[size] == '\t' ? 1 : 0;
    if (fields < 0) break;
  }
  const std::string_view taken = line.substr(0, size);
  line.remove_prefix(size);
  return taken;
}

}  // namespace

std::string Sha256Of(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return Upper(Hex({reinterpret_cast<const char*>(digest.data()), digest.size()}));
}

std::vector<RowDigest> DigestsOf(Reply& page, int64_t block_rows) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> cells;
  for (const auto line : page.Lines("values")) {
    names.push_back(TakeFields(cells.emplace_back(line), 1));
  }
  std::vector<RowDigest> digests;
  std::string text;
  for (int64_t left = page.count(); left > 0; left -= digests.back().rows) {
    const int64_t rows = left / ((left - 1) / block_rows + 1);
    text = Format("spile\t{}\n", kWireVersion);
    for (size_t column = 0; column < names.size(); ++column) {
      text.append("values").append(names[column]).append(TakeFields(cells[column], rows)) += '\n';
    }
    digests.push_back({rows, Sha256Of(text).substr(0, kDigestDigits)});
  }
  return digests;
}

RowDigest DigestOfValues(const Names& names, const std::vector<Names>& values) {
  std::string text = Format("spile\t{}\n", kWireVersion);
  for (size_t column = 0; column < names.size(); ++column) {
    AppendLine(text, "values\t" + names[column], values[column]);
  }
  return {std::ssize(values.front()), Sha256Of(text).substr(0, kDigestDigits)};
}

}  // namespace spile::abap
