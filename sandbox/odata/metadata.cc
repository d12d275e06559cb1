#include <array>

#include "sandbox/base/text.h"
#include "sandbox/odata/extraction.h"
#include "sandbox/odata/render.h"

namespace sandbox::odata {
namespace {

// In the order of Type.
constexpr std::array kV2Types{"String",   "Boolean", "Int32",    "Int64",         "Decimal",
                              "DateTime", "Time",    "DateTime", "DateTimeOffset"};
constexpr std::array kV4Types{"String", "Boolean",   "Int32",          "Int64",         "Decimal",
                              "Date",   "TimeOfDay", "DateTimeOffset", "DateTimeOffset"};

constexpr const char* kReadOnly =
    R"( sap:creatable="false" sap:updatable="false" sap:deletable="false" sap:content-version="1")";

class Schema {
 public:
  explicit Schema(const Call& call)
      : service_(call.service),
        declared_(call.faults.declare_limits ? call.faults : Faults()),
        unfilterable_(Split(call.faults.unfilterable, ',')) {
    for (const EntitySet& set : service_.sets) {
      AddType(set);
      if (service_.IsV4()) {
        AddV4Set(set);
      } else if (set.kind == SetKind::kFunction) {
        AddFunction(set);
      } else if (set.kind == SetKind::kView) {
        AddView(set);
      } else {
        AddV2Set(set);
      }
    }
    if (service_.is_odp) AddOdpFunctions();
  }

  std::string V2() const {
    return Format(
        R"(<edmx:Edmx Version="1.0" xmlns:edmx="http://schemas.microsoft.com/ado/2007/06/edmx")"
        R"( xmlns:m="http://schemas.microsoft.com/ado/2007/08/dataservices/metadata")"
        R"( xmlns:sap="http://www.sap.com/Protocols/SAPData">)"
        R"(<edmx:DataServices m:DataServiceVersion="{0}"><Schema Namespace="{1}" xml:lang="en")"
        R"( sap:schema-version="1" xmlns="http://schemas.microsoft.com/ado/2008/09/edm">{2})"
        R"(<EntityContainer Name="{1}_Entities" m:IsDefaultEntityContainer="true")"
        R"( sap:supported-formats="atom json">{3}</EntityContainer></Schema>)"
        R"(</edmx:DataServices></edmx:Edmx>)",
        service_.dialect == Dialect::kC4c ? "1.0" : "2.0", service_.name, types_, container_);
  }

  std::string V4() const {
    return Format(
        R"(<edmx:Edmx Version="4.0" xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx")"
        R"( xmlns="http://docs.oasis-open.org/odata/ns/edm">)"
        R"(<edmx:Reference Uri="{0}/vocabularies/Capabilities"><edmx:Include)"
        R"( Namespace="Org.OData.Capabilities.V1" Alias="SAP__capabilities"/></edmx:Reference>)"
        R"(<edmx:DataServices><Schema Namespace="com.sap.gateway.srvd_a2x.{1}.v0001")"
        R"( Alias="SAP__self">{2}<EntityContainer Name="Container">{3}</EntityContainer>{4})"
        R"(</Schema></edmx:DataServices></edmx:Edmx>)",
        kInternalOrigin, Lower(service_.name), types_, container_, annotations_);
  }

 private:
  std::string Qualified(std::string_view name) const {
    return Format("{}.{}", service_.IsV4() ? "SAP__self" : service_.name, name);
  }

  std::string Facets(const Column& column) const {
    const auto& names = service_.IsV4() ? kV4Types : kV2Types;
    std::string type = Format(R"( Type="Edm.{}")", names[static_cast<int>(column.type)]);
    switch (column.type) {
      case Type::kString:
        return type + Format(R"( MaxLength="{}")", column.length);
      case Type::kDecimal:
        return type + Format(R"( Precision="{}" Scale="{}")", column.length, column.scale);
      case Type::kTimestamp:
        return type + R"( Precision="7")";
      case Type::kDate:
        return service_.IsV4() ? type : type + R"( Precision="0" sap:display-format="Date")";
      case Type::kTime:
      case Type::kDateTime:
        return type + R"( Precision="0")";
      default:
        return type;
    }
  }

  std::string Property(const Column& column) const {
    std::string out = Format(R"(<Property Name="{}"{})", FieldOf(column), Facets(column));
    if (column.key) out += R"( Nullable="false")";
    if (!service_.IsV4()) {
      if (!column.filterable || declared_.ignore_filter ||
          std::ranges::contains(unfilterable_, column.name))
        out += R"( sap:filterable="false")";
      if (!column.sortable || declared_.ignore_orderby) out += R"( sap:sortable="false")";
    }
    return out + "/>";
  }

  /// The table's properties. Declares a complex type for each structure among them.
  std::string Properties(const Table& table) {
    std::string out;
    std::string_view last;
    for (const Column& column : table.columns) {
      const std::string_view structure = StructureOf(column);
      if (structure.empty()) out += Property(column);
      if (structure.empty() || structure == std::exchange(last, structure)) continue;
      out += Format(R"(<Property Name="{}" Type="{}" Nullable="false"/>)", structure,
                    Qualified(structure));
      types_ += Format(R"(<ComplexType Name="{}">)", structure);
      for (const Column& field : table.columns) {
        if (StructureOf(field) == structure) types_ += Property(field);
      }
      types_ += "</ComplexType>";
    }
    return out;
  }

  void AddType(const EntitySet& set) {
    std::string members = Properties(set.table);
    if (set.kind == SetKind::kFunction) {
      types_ += Format(R"(<ComplexType Name="{}">{}</ComplexType>)", set.type, members);
      return;
    }
    if (!set.items.empty()) {
      members +=
          Navigation("to_Item", set.name, set.type, set.items, service_.Find(set.items)->type);
    }
    if (service_.is_odp && !set.tracked) {
      const EntitySet& data = service_.sets.front();
      members += Navigation("ChangesAfter", set.name, set.type, data.name, data.type);
    }
    std::string key;
    for (const Column* column : set.table.Keys()) {
      key += Format(R"(<PropertyRef Name="{}"/>)", column->name);
    }
    types_ +=
        Format(R"(<EntityType Name="{}"><Key>{}</Key>{}</EntityType>)", set.type, key, members);
  }

  /// A navigation property. Declares its one-to-many association.
  std::string Navigation(std::string_view name, std::string_view from_set,
                         std::string_view from_type, std::string_view to_set,
                         std::string_view to_type) {
    const std::string association = Format("assoc_{}_{}", from_set, name);
    types_ += Format(R"(<Association Name="{}"><End Type="{}" Multiplicity="1" Role="FromRole"/>)"
                     R"(<End Type="{}" Multiplicity="*" Role="ToRole"/></Association>)",
                     association, Qualified(from_type), Qualified(to_type));
    container_ +=
        Format(R"(<AssociationSet Name="{}" Association="{}">)"
               R"(<End EntitySet="{}" Role="FromRole"/><End EntitySet="{}" Role="ToRole"/>)"
               R"(</AssociationSet>)",
               association, Qualified(association), from_set, to_set);
    return Format(
        R"(<NavigationProperty Name="{}" Relationship="{}" FromRole="FromRole" ToRole="ToRole"/>)",
        name, Qualified(association));
  }

  void Declare(std::string_view name, std::string_view type, std::string attributes) {
    if (declared_.no_count) attributes += R"( sap:countable="false")";
    if (declared_.ignore_skip) attributes += R"( sap:pageable="false")";
    container_ += Format(R"(<EntitySet Name="{}" EntityType="{}"{}{}/>)", name, Qualified(type),
                         attributes, kReadOnly);
  }

  void AddV2Set(const EntitySet& set) {
    const std::string tracking =
        Format(R"( sap:change-tracking="true" sap:maxpagesize="{}" sap:delta-link-validity="{}")",
               service_.max_page, kDeltaValidity / kSecond);
    Declare(set.name, set.type, set.tracked ? tracking : "");
  }

  void AddOdpFunctions() {
    for (const OdpFunction& function : {kSubscribedTo, kTerminateDeltas}) {
      types_ += Format(R"(<ComplexType Name="{}"><Property Name="{}" Type="Edm.Boolean"/>)"
                       R"(</ComplexType>)",
                       function.type, function.flag);
      container_ += Format(R"(<FunctionImport Name="{}{}" ReturnType="{}" m:HttpMethod="GET"/>)",
                           function.prefix, service_.sets.front().name, Qualified(function.type));
    }
  }

  void AddView(const EntitySet& view) {
    const std::string type = view.name + "Parameters";
    std::string key;
    std::string members;
    for (const Argument& argument : view.arguments) {
      key += Format(R"(<PropertyRef Name="{}"/>)", argument.name);
      members += Format(R"(<Property Name="{}"{} Nullable="false" sap:parameter="mandatory"/>)",
                        argument.name, Facets(*view.table.Find(argument.column)));
    }
    members += Navigation("Set", view.name, type, view.name + "Set", view.type);
    types_ += Format(R"(<EntityType Name="{}" sap:semantics="parameters"><Key>{}</Key>{})"
                     R"(</EntityType>)",
                     type, key, members);
    Declare(view.name, type, "");
    Declare(view.name + "Set", view.type, R"( sap:addressable="false")");
  }

  void AddFunction(const EntitySet& function) {
    container_ +=
        Format(R"x(<FunctionImport Name="{}" ReturnType="Collection({})" m:HttpMethod="GET">)x",
               function.name, Qualified(function.type));
    for (const Argument& argument : function.arguments) {
      container_ += Format(R"(<Parameter Name="{}"{} Mode="In"/>)", argument.name,
                           Facets(*function.table.Find(argument.column)));
    }
    container_ += "</FunctionImport>";
  }

  void AddV4Set(const EntitySet& set) {
    container_ +=
        Format(R"(<EntitySet Name="{}" EntityType="{}"/>)", set.name, Qualified(set.type));
    const auto capability = [](std::string_view term, std::string_view property, bool value) {
      return Format(R"(<Annotation Term="SAP__capabilities.{}"><Record>)"
                    R"(<PropertyValue Property="{}" Bool="{}"/></Record></Annotation>)",
                    term, property, value);
    };
    annotations_ += Format(R"(<Annotations Target="SAP__self.Container/{}">{}{}{}{})", set.name,
                           capability("ChangeTracking", "Supported", set.tracked.has_value()),
                           capability("CountRestrictions", "Countable", !declared_.no_count),
                           capability("FilterRestrictions", "Filterable", !declared_.ignore_filter),
                           capability("SortRestrictions", "Sortable", !declared_.ignore_orderby));
    annotations_ += Format(R"(<Annotation Term="SAP__capabilities.SkipSupported" Bool="{}"/>)"
                           R"(</Annotations>)",
                           !declared_.ignore_skip);
  }

  const Service& service_;
  Faults declared_;  // Those that the service admits to.
  std::vector<std::string> unfilterable_;
  std::string types_, container_, annotations_;
};

}  // namespace

Response RenderMetadata(const Call& call) {
  const Schema schema(call);
  return {.content_type = "application/xml",
          .body = std::string(kXmlDeclaration) + (call.service.IsV4() ? schema.V4() : schema.V2())};
}

}  // namespace sandbox::odata
