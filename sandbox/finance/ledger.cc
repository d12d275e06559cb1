#include "sandbox/finance/ledger.h"

#include <set>

#include "sandbox/base/text.h"
#include "sandbox/finance/item_tables.h"

namespace sandbox::finance {
namespace {

using abap::Dats;
using abap::Packed;

constexpr std::string_view kLeadingLedger = "0L";
constexpr std::string_view kControllingArea = "A000";

std::string_view Flag(bool value) { return value ? "X" : ""; }
std::string_view Side(const Posting& posting) { return posting.local >= 0 ? "S" : "H"; }

std::string_view PostingKey(const Posting& posting, bool is_payment) {
  const bool debit = posting.local >= 0;
  if (posting.account->type == "D")
    return is_payment ? (debit ? "05" : "15") : (debit ? "01" : "11");
  if (posting.account->type == "K")
    return is_payment ? (debit ? "25" : "35") : (debit ? "21" : "31");
  return debit ? "40" : "50";
}

std::string_view PartnerField(const Posting& posting) {
  return posting.account->type == "D" ? "KUNNR" : "LIFNR";
}

/// A line's amount in minor units, negative for a credit.
int64_t SignedAmount(const abap::Store& lines, int line, std::string_view field) {
  return abap::Unpacked(lines.Get(line, field)) * (lines.Get(line, "SHKZG") == "H" ? -1 : 1);
}

/// The document's type and transaction.
std::pair<const char*, const char*> PaymentKind(const Account& account, bool by_run) {
  if (by_run) return {"ZP", "F110"};
  if (account.type == "D") return {"DZ", "F-28"};
  if (account.type == "K") return {"KZ", "F-53"};
  return {"AB", "F-04"};
}

}  // namespace

Ledger::Ledger(abap::Database& database, Release release)
    : headers_(database.AddStore(LayoutOf("BKPF", release))),
      lines_(database.AddStore(LayoutOf("BSEG", release))),
      entries_(release == Release::kEcc ? nullptr
                                        : database.AddStore(LayoutOf("ACDOCA", release))) {
  for (abap::Table& table : ItemTables(headers_, lines_, release)) database.Add(std::move(table));
}

Item Ledger::ItemOf(int line) const {
  if (!entries_) return {line};
  return {line, entries_->Find({std::string(kLeadingLedger), lines_->Get(line, "BUKRS"),
                                lines_->Get(line, "GJAHR"), lines_->Get(line, "BELNR"),
                                "000" + lines_->Get(line, "BUZEI")})};
}

std::vector<Item> Ledger::Post(const Document& document) {
  return PostLines(document, PostHeader(document));
}

void Ledger::Clear(std::vector<Item> items, const Payment& payment) {
  const int first = items.front().line;
  Posting offset{&OpenItemAccount(lines_->Get(first, "KOART"))};
  offset.partner = lines_->Get(first, PartnerField(offset));
  for (const Item& item : items) {
    offset.local -= SignedAmount(*lines_, item.line, "DMBTR");
    offset.foreign -= SignedAmount(*lines_, item.line, "WRBTR");
  }
  const auto [type, transaction] = PaymentKind(*offset.account, payment.by_run);
  Document document{.company = lines_->Get(first, "BUKRS"),
                    .type = type,
                    .transaction = transaction,
                    .currency = lines_->Get(first, "PSWSL"),
                    .entered = payment.entered,
                    .backdated_days = payment.backdated_days,
                    .is_payment = true};
  // Items that offset each other are cleared by a document without lines.
  if (offset.local != 0) document.postings = {{&kBank, -offset.local, -offset.foreign}, offset};

  const Header header = PostHeader(document);
  if (const auto posted = PostLines(document, header); !posted.empty()) {
    items.push_back(posted.back());
  }
  const std::string entered_on = Dats(SystemTime(payment.entered));
  for (const Item& item : items) {
    SetClearing(item, header, entered_on);
    if (item.entry && entries_->Has("LAST_CHANGE_DATETIME")) {
      entries_->Set(*item.entry, {{"LAST_CHANGE_DATETIME", header.stamp}});
    }
  }
}

void Ledger::ResetClearings(std::span<const int> lines) {
  const auto clearing_of = [&](int line) {
    return lines_->Get(line, "AUGBL") + lines_->Get(line, "AUGGJ") + lines_->Get(line, "BUKRS");
  };
  std::set<std::string> clearings;
  for (const int line : lines) clearings.insert(clearing_of(line));
  const Header none{.year = "0000", .posted_on = "00000000"};
  for (const int line : std::vector(lines_->Rows())) {
    if (clearings.contains(clearing_of(line))) SetClearing(ItemOf(line), none, none.posted_on);
  }
}

void Ledger::Block(int line, const std::string& key) { lines_->Set(line, {{"ZLSPR", key}}); }

void Ledger::BlockByTransaction(int line, const std::string& key, abap::ChangeLog& log, Ticks at) {
  const std::string id = abap::Database::kMainClient + lines_->Get(line, "BUKRS") +
                         lines_->Get(line, "BELNR") + lines_->Get(line, "GJAHR");
  const abap::ChangeDocument::Entry entry{"BSEG",  id + lines_->Get(line, "BUZEI"), "U",
                                          "ZLSPR", lines_->Get(line, "ZLSPR"),      key};
  log.Write({"BELEG", id, "FB02", "U", {entry}}, at);
  if (const auto header = HeaderOf(*headers_, *lines_, line)) {
    headers_->Set(*header, {{"AEDAT", Dats(SystemTime(at))}});
  }
  Block(line, key);
}

void Ledger::Dun(int line, Ticks at) {
  const int level = std::stoi(lines_->Get(line, "MANST")) + 1;
  lines_->Set(line, {{"MANST", std::to_string(level)}, {"MADAT", Dats(SystemTime(at))}});
}

void Ledger::Archive(const std::string& before) {
  std::map<int, std::vector<int>> lines_of;
  for (const int header : headers_->Rows()) {
    if (headers_->Get(header, "BUDAT") < before) lines_of[header] = {};
  }
  for (const int line : lines_->Rows()) {
    const auto found = lines_of.find(HeaderOf(*headers_, *lines_, line).value_or(-1));
    if (found == lines_of.end()) continue;
    found->second.push_back(line);
    const bool is_open = lines_->Get(line, "XOPVW") == "X" && lines_->Get(line, "AUGBL").empty();
    if (is_open || lines_->Get(line, "AUGDT") >= before) lines_of.erase(found);
  }
  std::vector<int> headers, lines, entries;
  for (const auto& [header, own] : lines_of) {
    headers.push_back(header);
    lines.append_range(own);
  }
  for (const int line : lines) {
    if (const auto entry = ItemOf(line).entry) entries.push_back(*entry);
  }
  headers_->Remove(headers);
  lines_->Remove(lines);
  if (entries_) entries_->Remove(entries);
}

Ledger::Header Ledger::PostHeader(const Document& document) {
  const Ticks entered = SystemTime(document.entered);
  const std::string date = Dats(entered - document.backdated_days * kDay);
  const std::string year = date.substr(0, 4);
  const std::string range(NumberRange(document.type));
  Header header{
      .number = Format("{}{:08}", range, ++last_numbers_[document.company + year + range]),
      .year = year,
      .period = date.substr(4, 2),
      .posted_on = date,
      .stamp = std::to_string(NumericStamp(document.entered))};
  headers_->Insert({{"BUKRS", document.company},
                    {"BELNR", header.number},
                    {"GJAHR", year},
                    {"BLART", document.type},
                    {"BLDAT", date},
                    {"BUDAT", date},
                    {"MONAT", header.period},
                    {"CPUDT", Dats(entered)},
                    {"CPUTM", abap::Tims(entered)},
                    {"WWERT", date},
                    {"USNAM", "CLERK"},
                    {"TCODE", document.transaction},
                    {"XBLNR", document.reference},
                    {"WAERS", document.currency},
                    {"KURSF", ExchangeRate(document.currency)},
                    {"BSTAT", document.postings.empty() ? "A" : ""},
                    {"GLVOR", "RFBU"},
                    {"AWTYP", "BKPF"},
                    {"AWKEY", header.number + document.company + year},
                    {"HWAER", LocalCurrency(document.company)}});
  return header;
}

std::vector<Item> Ledger::PostLines(const Document& document, const Header& header) {
  std::vector<Item> items;
  for (size_t index = 0; index < document.postings.size(); ++index) {
    items.push_back({PostLine(document, header, index)});
    if (entries_) items.back().entry = PostEntry(document, header, index);
  }
  return items;
}

int Ledger::PostLine(const Document& document, const Header& header, size_t index) {
  const Posting& posting = document.postings[index];
  const Account& account = *posting.account;
  const std::string foreign = Packed(std::abs(posting.foreign), 2);
  const int line = lines_->Insert({{"BUKRS", document.company},
                                   {"BELNR", header.number},
                                   {"GJAHR", header.year},
                                   {"BUZEI", Format("{:03}", index + 1)},
                                   {"BSCHL", PostingKey(posting, document.is_payment)},
                                   {"KOART", account.type},
                                   {"SHKZG", Side(posting)},
                                   {"MWSKZ", posting.tax_code},
                                   {"DMBTR", Packed(std::abs(posting.local), 2)},
                                   {"WRBTR", foreign},
                                   {"PSWBT", foreign},
                                   {"PSWSL", document.currency},
                                   {"ZUONR", header.posted_on},
                                   {"SGTXT", posting.text},
                                   {"VORGN", "RFBU"},
                                   {"KOKRS", kControllingArea},
                                   {"KOSTL", posting.cost_center},
                                   {"XOPVW", Flag(account.open_items)},
                                   {"XKRES", Flag(account.line_items)},
                                   {"XZAHL", Flag(document.is_payment && account.open_items)},
                                   {"HKONT", account.number},
                                   {"XBILK", Flag(account.IsInBalanceSheet())},
                                   {"GVTYP", Flag(!account.IsInBalanceSheet())}});
  if (account.type == "S") return line;
  lines_->Set(line, {{PartnerField(posting), posting.partner},
                     {"SAKNR", account.number},
                     {"ZFBDT", header.posted_on}});
  if (!document.is_payment) lines_->Set(line, {{"ZTERM", kPaymentTerms}, {"ZBD1T", "30"}});
  return line;
}

int Ledger::PostEntry(const Document& document, const Header& header, size_t index) {
  const Posting& posting = document.postings[index];
  const std::string number = Format("{:06}", index + 1);
  const std::string foreign = Packed(posting.foreign, 2);
  return entries_->Insert({{"RLDNR", kLeadingLedger},
                           {"RBUKRS", document.company},
                           {"GJAHR", header.year},
                           {"BELNR", header.number},
                           {"DOCLN", number},
                           {"RYEAR", header.year},
                           {"RRCTY", "0"},
                           {"VORGN", "RFBU"},
                           {"AWTYP", "BKPF"},
                           {"AWREF", header.number},
                           {"RTCUR", document.currency},
                           {"RWCUR", document.currency},
                           {"RHCUR", LocalCurrency(document.company)},
                           {"RACCT", posting.account->number},
                           {"RCNTR", posting.cost_center},
                           {"KOKRS", kControllingArea},
                           {"TSL", foreign},
                           {"WSL", foreign},
                           {"HSL", Packed(posting.local, 2)},
                           {"DRCRK", Side(posting)},
                           {"POPER", '0' + header.period},
                           {"PERIV", "K4"},
                           {"FISCYEARPER", header.year + '0' + header.period},
                           {"BUDAT", header.posted_on},
                           {"BLDAT", header.posted_on},
                           {"BLART", document.type},
                           {"BUZEI", number.substr(3)},
                           {"ZUONR", header.posted_on},
                           {"BSCHL", PostingKey(posting, document.is_payment)},
                           {"USNAM", "CLERK"},
                           {"TIMESTAMP", header.stamp},
                           {"KTOPL", kChart},
                           {"SGTXT", posting.text},
                           {PartnerField(posting), posting.partner},
                           {"KOART", posting.account->type},
                           {"MWSKZ", posting.tax_code},
                           {"XOPVW", Flag(posting.account->open_items)}});
}

void Ledger::SetClearing(const Item& item, const Header& clearing, std::string_view entered_on) {
  const std::initializer_list<abap::Assignment> values{
      {"AUGDT", clearing.posted_on}, {"AUGBL", clearing.number}, {"AUGGJ", clearing.year}};
  lines_->Set(item.line, values);
  lines_->Set(item.line, {{"AUGCP", entered_on}});
  if (item.entry) entries_->Set(*item.entry, values);
}

}  // namespace sandbox::finance
