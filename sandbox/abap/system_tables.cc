#include "sandbox/abap/tables.h"
#include "sandbox/base/text.h"

namespace sandbox::abap {
namespace {

/// The rows of the dictionary's own tables.
struct Catalog {
  std::vector<Cells> objects, texts, fields, dependencies, entity_texts;

  void AddObject(const Table& table) {
    const bool is_view = table.category == "VIEW";
    const bool is_packed = table.category == "POOL" || table.category == "CLUSTER";
    const std::string container = table.category == "POOL" ? "ATAB" : table.cluster;
    objects.push_back({table.name, "A", "0000", table.category, is_packed ? container : "",
                       table.HasClient() ? "X" : "", is_view ? "D" : "", ""});
    texts.push_back({table.name, "E", "A", "0000", table.text});
  }

  void AddFields(const Table& table) {
    int position = 0;
    for (const Field& field : table.fields) {
      if (table.name == "LIPS" && field.name == "KANNR") {
        fields.push_back({table.name, ".INCLUDE", "A", "0000", Format("{:04}", ++position), "", "",
                          "", "000000", "", "", "", "000000", "000000", ""});
      }
      const std::vector<std::string> reference = Split(field.reference, '-');
      fields.push_back(
          {table.name, field.name, "A", "0000", Format("{:04}", ++position), field.key ? "X" : "",
           field.name,
           std::string(1, field.type->kind == Kind::kInteger ? 'X' : field.type->internal),
           Format("{:06}", field.InternalLength()), reference.front(), reference.back(),
           std::string(field.type->name), Format("{:06}", field.length),
           Format("{:06}", field.decimals), field.domain});
    }
  }

  void Add(const Table& table) {
    if (table.category == "STOB") {
      dependencies.push_back({table.name, table.name, "A", "STOB"});
      entity_texts.push_back({table.name, "E", "A", table.text});
      return;
    }
    if (!table.entity.empty()) dependencies.push_back({table.entity, table.name, "A", "VIEW"});
    AddObject(table);
    AddFields(table);
  }
};

}  // namespace

std::vector<Table> SettingsTables() {
  Table groups = Define("T077X", "Account Group Names (Table T077D)",
                        {{"MANDT CLNT key, SPRAS LANG key, KTOKD CHAR 4 key, TXT30 CHAR 30"}});
  groups.category = "POOL";
  Table pay = Define("PA0008", "HR Master Record: Infotype 0008 (Basic Pay)",
                     {{"MANDT CLNT key, PERNR NUMC 8 key, ANSAL CURR 15 2 ref:PA0008-ANCUR,"
                       "ANCUR CUKY"}});
  pay.forbidden = true;
  Table structure = Define("BAPIRET2", "Return Parameter", {{"TYPE CHAR 1, MESSAGE CHAR 220"}});
  structure.category = "INTTAB";

  return {
      structure,
      Holding(pay, {{"00000001", "54000.00", "EUR"}}),
      Holding(groups, {{"E", "0001", "Sold-to party"},
                       {"E", "0002", "Goods recipient"},
                       {"E", "CPD", "One-time customer"},
                       {"E", "ZEXP", "Export customer"},
                       {"D", "0001", "Auftraggeber"},
                       {"D", "0002", "Warenempfänger"}}),
      Holding(
          Define("TCURX", "Decimal Places in Currencies", {{"CURRKEY CUKY key, CURRDEC INT1"}}),
          {{"BHD", "3"}, {"CLP", "0"}, {"JPY", "0"}, {"KRW", "0"}, {"KWD", "3"}, {"USDN", "5"}}),
      Holding(Define("TTZCU", "Customizing time zones",
                     {{"CLIENT CLNT key, TZONESYS CHAR 6, TZONEDEF CHAR 6, FLAGACTIVE CHAR 1"}}),
              {{"CET", "CET", "X"}}),
      Holding(Define("TTZZ", "Time zones",
                     {{"CLIENT CLNT key, TZONE CHAR 6 key, ZONERULE CHAR 6, DSTRULE CHAR 6,"
                       "FLAGACTIVE CHAR 1"}}),
              {{"CET", "P0100", "EUROPE", "X"},
               {"EST", "M0500", "USA", "X"},
               {"UTC", "P0000", "NONE", "X"}}),
      Holding(Define("TTZR", "Time zone rules",
                     {{"CLIENT CLNT key, ZONERULE CHAR 6 key, UTCDIFF TIMS, UTCSIGN CHAR 1,"
                       "FLAGACTIVE CHAR 1"}}),
              {{"M0500", "050000", "-", "X"},
               {"P0000", "000000", "+", "X"},
               {"P0100", "010000", "+", "X"}})};
}

Table Filler(int64_t number) {
  return Define(Format("Y{:07}", number), Format("Unused table {}", number),
                {{"MANDT CLNT key, ID CHAR 10 key"}});
}

std::vector<Table> DictionaryTables(const std::vector<Table>& tables, int fillers) {
  const std::vector<Table> own{
      Define("DD02L", "SAP Tables",
             {{"TABNAME CHAR 30 key, AS4LOCAL CHAR 1 key, AS4VERS NUMC 4 key, TABCLASS CHAR 8,"
               "SQLTAB CHAR 30, CLIDEP CHAR 1, VIEWCLASS CHAR 1, WITH_PARAMETERS CHAR 1"}}),
      Define("DD02T", "SAP DD: SAP Table Texts",
             {{"TABNAME CHAR 30 key, DDLANGUAGE LANG key, AS4LOCAL CHAR 1 key, AS4VERS NUMC 4 key,"
               "DDTEXT CHAR 60"}}),
      Define("DD03L", "Table Fields",
             {{"TABNAME CHAR 30 key, FIELDNAME CHAR 30 key, AS4LOCAL CHAR 1 key,"
               "AS4VERS NUMC 4 key, POSITION NUMC 4 key, KEYFLAG CHAR 1, ROLLNAME CHAR 30,"
               "INTTYPE CHAR 1, INTLEN NUMC 6, REFTABLE CHAR 30, REFFIELD CHAR 30, DATATYPE CHAR 4,"
               "LENG NUMC 6, DECIMALS NUMC 6, DOMNAME CHAR 30"}}),
      Define(
          "DDLDEPENDENCY", "DD: Objects in a DDL Source",
          {{"DDLNAME CHAR 40 key, OBJECTNAME CHAR 30 key, STATE CHAR 1 key, OBJECTTYPE CHAR 4"}}),
      Define("DDDDLSRCT", "DD: DDL Source Texts",
             {{"DDLNAME CHAR 40 key, DDLANGUAGE LANG key, AS4LOCAL CHAR 1 key, DDTEXT CHAR 60"}})};

  Catalog catalog;
  for (const Table& table : tables) catalog.Add(table);
  for (const Table& table : own) catalog.Add(table);
  for (int number = 1; number <= fillers; ++number) catalog.AddObject(Filler(number));
  // Another language, and a table that was never activated.
  catalog.texts.push_back({"KNA1", "D", "A", "0000", "Kundenstamm (allgemeiner Teil)"});
  catalog.texts.push_back({"ZDRAFT", "E", "N", "0000", "Never activated"});
  catalog.objects.push_back({"ZDRAFT", "N", "0000", "TRANSP", "", "X", "", ""});

  return {Holding(own[0], std::move(catalog.objects)), Holding(own[1], std::move(catalog.texts)),
          Holding(own[2], std::move(catalog.fields)),
          Holding(own[3], std::move(catalog.dependencies)),
          Holding(own[4], std::move(catalog.entity_texts))};
}

}  // namespace sandbox::abap
