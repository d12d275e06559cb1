#include <algorithm>
#include <map>
#include <set>

#include "spile/source/abap/read_table/column_groups.h"
#include "spile/source/abap/read_table/open_sql.h"
#include "spile/source/abap/table/predicate.h"

namespace spile::abap {
namespace {

using Op = Condition::Op;
using Indices = std::set<size_t>;

/// For one column of one page.
constexpr int kMaxProbes = 200;
constexpr size_t kValuesPerProbe = 100;

/// A `*` hides at most three digits: one each for the sign, the point and itself.
constexpr int kMaxLostDigits = 3;

/// The part of an overflowed number that is left: `-*2.50` is negative, and ends in 250.
struct Suffix {
  bool negative = false;
  std::string digits;
};

Suffix SuffixOf(std::string_view cell) {
  Suffix suffix{cell.starts_with('-')};
  std::ranges::copy_if(cell, std::back_inserter(suffix.digits), IsDigit);
  return suffix;
}

class Recovery {
 public:
  Recovery(const DamagedColumn& column, const std::vector<size_t>& suspects)
      : column_(column), field_(column.field), unresolved_(suspects.begin(), suspects.end()) {}

  Result<std::vector<size_t>> Run() {
    std::map<std::pair<bool, int>, Indices> overflowed;
    std::map<std::string, Indices> guesses;
    for (const size_t row : unresolved_) {
      const std::string_view cell = column_.cells[row];
      if (!cell.contains('*')) {
        guesses[Guess(cell)].insert(row);
      } else if (field_.HasFixedScale()) {
        const Suffix suffix = SuffixOf(cell);
        overflowed[{suffix.negative, static_cast<int>(suffix.digits.size())}].insert(row);
      }
    }
    for (const auto& [shape, rows] : overflowed) {
      const auto [negative, kept] = shape;
      const int lost = field_.length - kept;
      if (lost < 1 || lost > kMaxLostDigits || field_.length > kMaxPrecision) continue;
      const PrefixRange prefixes{negative, PowerOfTen(kept), 0, static_cast<int>(PowerOfTen(lost))};
      // The years of nearly all time stamps begin with 20.
      if (field_.IsStamp() && lost == 2) SPILE_TRY(Bisect({negative, prefixes.unit, 20, 21}, rows));
      SPILE_TRY(Bisect(prefixes, rows));
    }
    SPILE_TRY(Confirm(guesses));
    return std::vector(unresolved_.begin(), unresolved_.end());
  }

 private:
  /// The numbers whose lost leading digits are at least `first` and less than `end`.
  struct PrefixRange {
    bool negative;
    Int128 unit;
    int first;
    int end;
  };

  /// Those of `rows` that are unresolved, match `also`, and have not changed.
  Result<Indices> Probe(const Condition& also, const Indices& rows) {
    Indices found;
    const bool any =
        std::ranges::any_of(rows, [&](size_t row) { return unresolved_.contains(row); });
    if (!any || MatchesNone(also) || ++probes_ > kMaxProbes) return found;
    SPILE_ASSIGN(const auto cells, column_.probe(also));
    for (const auto& [row, cell] : cells) {
      if (rows.contains(row) && unresolved_.contains(row) && cell == column_.cells[row])
        found.insert(row);
    }
    return found;
  }

  void Resolve(size_t row, std::string value) {
    column_.cells[row] = column_.owner.Keep(std::move(value));
    unresolved_.erase(row);
  }

  /// A prefix is accepted only from a read that asked for it alone and gave the same suffix.
  Status Bisect(const PrefixRange& prefixes, Indices rows) {
    if (prefixes.end - prefixes.first > 1) {
      const int middle = (prefixes.first + prefixes.end) / 2;
      const PrefixRange lower{prefixes.negative, prefixes.unit, prefixes.first, middle};
      SPILE_ASSIGN(const Indices low, Probe(Between(lower), rows));
      std::erase_if(rows,
                    [&](size_t row) { return low.contains(row) || !unresolved_.contains(row); });
      if (!low.empty()) SPILE_TRY(Bisect(lower, low));
      return rows.empty() ? Status()
                          : Bisect({prefixes.negative, prefixes.unit, middle, prefixes.end}, rows);
    }
    SPILE_ASSIGN(const Indices found, Probe(Between(prefixes), rows));
    for (const size_t row : found) {
      const Int128 suffix =
          ParseScaled(SuffixOf(column_.cells[row]).digits, 0).value_or(Scaled{}).value;
      const Int128 size = prefixes.first * prefixes.unit + suffix;
      Resolve(row, FormatScaled(prefixes.negative ? -size : size, field_.decimals));
    }
    return {};
  }

  Condition Between(const PrefixRange& prefixes) const {
    const Int128 least = prefixes.first * prefixes.unit;
    const Int128 most = prefixes.end * prefixes.unit - 1;
    const Condition from =
        CompareNumber(field_, Op::kGreaterEqual, prefixes.negative ? -most : least);
    const Condition to = CompareNumber(field_, Op::kLessEqual, prefixes.negative ? -least : most);
    return MatchesNone(from) ? from : MatchesNone(to) ? to : AllOf({from, to});
  }

  /// The value, if what was lost is all zeros.
  std::string Guess(std::string_view cell) const {
    std::string value(cell);
    if (field_.storage() == StorageType::kBytes) value.resize(2 * field_.length, '0');
    return value;
  }

  /// Stops at the first wrong guess, and then reports only the rows that were asked about.
  Status Confirm(const std::map<std::string, Indices>& guesses) {
    for (auto next = guesses.begin(); next != guesses.end() && field_.IsComparable();) {
      std::vector<Condition> choices;
      Indices rows;
      for (; next != guesses.end() && choices.size() < kValuesPerProbe; ++next) {
        if (!FitsOptions(next->first)) return {};
        choices.push_back({Op::kEqual, field_.name, next->first});
        rows.insert_range(next->second);
      }
      const auto found = Probe(AnyOf(std::move(choices)), rows);
      // A rounded guess can lie beyond the type's range.
      if (!found && found.error().kind == ErrorKind::kRefused) return {};
      if (!found) return std::unexpected(found.error());
      for (const size_t row : *found) Resolve(row, Guess(column_.cells[row]));
      if (found->size() == rows.size()) continue;
      std::erase_if(unresolved_, [&](size_t row) { return !rows.contains(row); });
      break;
    }
    return {};
  }

  const DamagedColumn& column_;
  const Field& field_;
  Indices unresolved_;
  int probes_ = 0;
};

}  // namespace

bool MayBeCut(const Field& field, StorageType storage, std::string_view cell) {
  constexpr size_t kDigitsOfDouble = 17;
  switch (storage) {
    case StorageType::kBytes:
      return std::ssize(cell) != 2 * field.length;
    case StorageType::kInteger:
    case StorageType::kPacked:
      return cell.contains('*');
    case StorageType::kFloat:
    case StorageType::kDecfloat: {
      // Both are rounded to fit, with no sign of it. Only zero stays zero.
      if (cell.contains('*')) return true;
      const std::string_view mantissa = cell.substr(0, cell.find('E'));
      if (field.HasFixedScale()) {
        const size_t point = std::min(cell.find('.'), cell.size() - 1);
        return cell != mantissa || static_cast<int>(cell.size() - point - 1) != field.decimals;
      }
      const size_t first = mantissa.find_first_of("123456789");
      return first != std::string_view::npos &&
             (storage != StorageType::kFloat ||
              SuffixOf(mantissa.substr(first)).digits.size() < kDigitsOfDouble);
    }
    default:
      return false;
  }
}

Result<std::vector<size_t>> Recover(const DamagedColumn& column,
                                    const std::vector<size_t>& suspects) {
  return Recovery(column, suspects).Run();
}

}  // namespace spile::abap
