#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Internal to this folder.
namespace spile::http {

/// Gives `body` the capacity for `bytes` and `kBodyPadding`.
void MakeRoom(std::string& body, size_t bytes);

enum class Unpacked { kWhole, kTooLarge, kDamaged };

/// Replaces `body` with what the gzip stream holds. It takes no more memory than `max_bytes`,
/// whatever the stream claims, and is left empty unless the stream is whole.
Unpacked Gunzip(std::string_view stream, size_t max_bytes, std::string& body);

}  // namespace spile::http
