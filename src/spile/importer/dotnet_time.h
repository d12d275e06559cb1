#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spile/core/clock.h"

// Times as .NET writes them.
namespace spile::importer {

/// By a pattern such as `yyyyMMdd`, in UTC. Nothing for one that needs a language.
std::optional<std::string> FormatDotNetTime(Micros instant, std::string_view pattern);

/// Whether a pattern has the 12-hour clock without AM or PM, seconds without minutes, or minutes in
/// the place of the month.
bool IsFaultyPattern(std::string_view pattern);

/// Reads `[d.]hh:mm:ss`.
std::optional<Micros> ParseTimeSpan(std::string_view text);

/// The IANA name of a time zone, given its Windows or IANA name.
std::optional<std::string> IanaZone(std::string_view name);

}  // namespace spile::importer
