#include "spile/mask/personal.h"

#include <algorithm>
#include <cctype>

#include <arrow/type.h>

namespace spile {
namespace {

/// ABAP's fields for names, addresses, numbers of tax, identity and bank, and birth.
constexpr char kPersonalFields[] =
    "bankn bkont birthdate ccname ccnum fax_number gbdat gbnam gbort house_num1 iban icnum "
    "idnumber "
    "koinh mc_name1 mc_name2 mcod1 mcod2 nachn name1 name2 name3 name4 name_first name_last "
    "name_text namemiddle namev perid pernr pfach smtp_addr smtp_srch stcd1 stcd2 stcd3 stcd4 "
    "stcd5 "
    "stceg stenr stras street taxnum taxnumxl tel_number telf1 telf2 telfx telnr telnr_long vorna";

constexpr char kPersonalPhrases[] =
    "account holder,bank account,birth,birthday,birthdate,card number,e mail,email,family name,fax,"
    "first name,full name,gender,given name,house number,iban,identification number,last name,"
    "maiden name,middle name,mobile,nationality,passport,personnel number,phone,salary,"
    "social security,ssn,street,surname,tax id,tax number,telephone,vat registration";

/// The words of a name or label in lower case, each between blanks.
std::string SpacedWords(std::string_view text) {
  std::string words = " ";
  unsigned char last = 0;
  for (const unsigned char c : text) {
    const bool begins = std::isupper(c) != 0 && std::islower(last) != 0;
    if ((begins || std::isalpha(c) == 0) && words.back() != ' ') words += ' ';
    if (std::isalpha(c) != 0) words += static_cast<char>(std::tolower(c));
    last = c;
  }
  return words + ' ';
}

bool SoundsPersonal(std::string_view text, const arrow::DataType& type) {
  static const Names phrases = Split(kPersonalPhrases, ',');
  const std::string words = SpacedWords(text);
  const auto occurs = [&](const std::string& phrase) { return words.contains(" " + phrase + " "); };
  const auto is_personal = [](const auto& member) {
    return SoundsPersonal(member->name(), *member->type());
  };
  return type.id() != arrow::Type::BOOL &&
         (std::ranges::any_of(phrases, occurs) || std::ranges::any_of(type.fields(), is_personal));
}

}  // namespace

bool LooksPersonal(const Column& column) {
  static const Names fields = Split(kPersonalFields, ' ');
  return Contains(fields, Lower(column.name)) ||
         SoundsPersonal(column.name + " / " + column.label, *column.type);
}

}  // namespace spile
