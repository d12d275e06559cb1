#include "sandbox/abap/change_log.h"

#include <span>
#include <utility>

#include "sandbox/base/text.h"

namespace sandbox::abap {
namespace {

/// How many numbers an application server takes into its buffer at once.
constexpr int kNumberBlock = 100;

/// Each class, and then its tables.
constexpr std::array kObjectClasses{"BELEG BKPF BSEG", "DEBI KNA1 KNB1 KNVV",
                                    "EINKBELEG EKET EKKO EKPO", "KRED LFA1 LFB1",
                                    "SACH SKA1 SKAT SKB1"};

}  // namespace

ChangeLog::ChangeLog(Database& database, uint64_t seed, bool clustered) : random_(seed) {
  const Layout key{
      "MANDANT CLNT key, OBJECTCLAS CHAR 15 key, OBJECTID CHAR 90 key, CHANGENR CHAR 10 key alpha"};
  headers_ = database.AddStore(
      Define("CDHDR", "Change document header",
             {key,
              {"USERNAME CHAR 12, UDATE DATS, UTIME TIMS, TCODE CHAR 20, PLANCHNGNR CHAR 12,"
               "ACT_CHNGNO CHAR 10, WAS_PLANND CHAR 1, CHANGE_IND CHAR 1, LANGU LANG,"
               "VERSION CHAR 3"}}));
  Table entries =
      Define("CDPOS", "Change document items",
             {key,
              {"TABNAME CHAR 30 key, TABKEY CHAR 70 key, FNAME CHAR 30 key, CHNGIND CHAR 1 key,"
               "TEXT_CASE CHAR 1, UNIT_OLD UNIT 3, UNIT_NEW UNIT 3, CUKY_OLD CUKY, CUKY_NEW CUKY,"
               "VALUE_NEW CHAR 254, VALUE_OLD CHAR 254"}});
  if (clustered) entries = InCluster("CDCLS", std::move(entries));
  entries_ = database.AddStore(std::move(entries));
  classes_ = database.AddStore(
      Define("TCDOB", "Objects for change document creation",
             {{"OBJECT CHAR 15 key, TABNAME CHAR 30 key, MULTCASE CHAR 1, DOCUDEL CHAR 1,"
               "DOCINS CHAR 1, REFNAME CHAR 30, OLDTABNAME CHAR 30"}}));
  for (const char* line : kObjectClasses) {
    const std::vector<std::string> words = Split(line, ' ');
    for (const std::string& table : std::span(words).subspan(1)) Register(words.front(), table);
  }
}

void ChangeLog::Write(const ChangeDocument& document, Ticks at) {
  const std::string number = NextNumber();
  const auto insert = [&](Store& store) {
    return store.Insert({{"OBJECTCLAS", document.object_class},
                         {"OBJECTID", document.object_id},
                         {"CHANGENR", number}});
  };
  headers_->Set(insert(*headers_), {{"USERNAME", "CLERK"},
                                    {"UDATE", Dats(SystemTime(at))},
                                    {"UTIME", Tims(SystemTime(at))},
                                    {"TCODE", document.transaction},
                                    {"CHANGE_IND", document.kind},
                                    {"LANGU", "E"}});
  for (const ChangeDocument::Entry& entry : document.entries) {
    Register(document.object_class, entry.table);
    entries_->Set(insert(*entries_), {{"TABNAME", entry.table},
                                      {"TABKEY", entry.key},
                                      {"FNAME", entry.field},
                                      {"CHNGIND", entry.kind},
                                      {"VALUE_OLD", entry.before},
                                      {"VALUE_NEW", entry.after}});
  }
}

void ChangeLog::Register(const std::string& object_class, const std::string& table) {
  if (classes_->Find({object_class, table})) return;
  classes_->Insert({{"OBJECT", object_class}, {"TABNAME", table}});
}

std::string ChangeLog::NextNumber() {
  int64_t& next = next_of_server_[random_.Below(next_of_server_.size())];
  if (next % kNumberBlock == 0) next = std::exchange(next_block_, next_block_ + kNumberBlock);
  return Format("{:010}", next++);
}

}  // namespace sandbox::abap
