#include "sandbox/abap/soap.h"

#include <algorithm>

#include <pugixml.hpp>

#include "sandbox/base/bytes.h"
#include "sandbox/base/text.h"

namespace sandbox::abap {
namespace {

using rfc::Type;

constexpr std::string_view kEnvelope = "http://schemas.xmlsoap.org/soap/envelope/";
constexpr std::string_view kFunctions = "urn:sap-com:document:sap:rfc:functions";
constexpr const char* kContentType = "text/xml; charset=utf-8";

/// SAP writes the slashes of a namespace as `_-`.
std::string XmlName(const std::string& name) { return Join(Split(name, '/'), "_-"); }

std::string LocalName(pugi::xml_node element) { return Split(element.name(), ':').back(); }

std::string AbapName(pugi::xml_node element) {
  std::string name = LocalName(element);
  for (size_t at = 0; (at = name.find("_-")) != std::string::npos;) name.replace(at, 2, "/");
  return name;
}

std::string_view NamespaceOf(pugi::xml_node element) {
  const std::vector<std::string> parts = Split(element.name(), ':');
  const std::string declaration = parts.size() > 1 ? "xmlns:" + parts.front() : "xmlns";
  while (element && !element.attribute(declaration.c_str())) element = element.parent();
  return element.attribute(declaration.c_str()).value();
}

pugi::xml_node SoapChild(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node child) {
    return LocalName(child) == name && NamespaceOf(child) == kEnvelope;
  });
}

Node Read(const Member& type, pugi::xml_node element) {
  Node node{type.name, element.text().get()};
  if (type.type == Type::kXString) node.text = FromBase64(node.text);
  if (type.type == Type::kTable) {
    const Member row{"item", Type::kStructure, 0, type.members};
    for (const pugi::xml_node item : element.children("item"))
      node.children.push_back(Read(row, item));
    return node;
  }
  for (const Member& member : type.members) {
    const pugi::xml_node child = element.child(member.name.c_str());
    if (child) node.children.push_back(Read(member, child));
  }
  return node;
}

/// Control characters become references, even those that XML forbids.
void AppendText(std::string& out, std::string_view text) {
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      out += Xml({&c, 1});
    } else if (static_cast<unsigned char>(c) < ' ') {
      out += Format("&#{};", int{c});
    } else {
      out += c;
    }
  }
}

void Write(std::string& out, const Node& node, bool binary) {
  out.append("<").append(node.name).append(">");
  AppendText(out, binary ? Base64(node.text) : node.text);
  for (const Node& child : node.children) Write(out, child, false);
  out.append("</").append(node.name).append(">");
}

Response Envelope(int status, std::string_view body) {
  return {
      .status = status,
      .content_type = kContentType,
      .body = Format(R"(<?xml version="1.0" encoding="UTF-8"?><SOAP-ENV:Envelope )"
                     R"(xmlns:SOAP-ENV="{}"><SOAP-ENV:Body>{}</SOAP-ENV:Body></SOAP-ENV:Envelope>)",
                     kEnvelope, body)};
}

Response Fault(const std::string& function, const Abort& abort) {
  const std::string detail =
      abort.dump
          ? Format(R"(<rfc:Error xmlns:rfc="urn:sap-com:document:sap:soap:functions"><type>{})"
                   "</type><message>{}</message></rfc:Error>",
                   abort.key, Xml(abort.message))
          : Format(R"(<rfc:{0}.Exception xmlns:rfc="{1}"><Name>{2}</Name><Text></Text>)"
                   "</rfc:{0}.Exception>",
                   XmlName(function), kFunctions, abort.key);
  return Envelope(500,
                  Format("<SOAP-ENV:Fault><faultcode>SOAP-ENV:Client</faultcode><faultstring>{}"
                         "</faultstring><detail>{}</detail></SOAP-ENV:Fault>",
                         abort.dump ? "Internal Server Error" : abort.key, detail));
}

Response NotFound(const std::string& name) {
  return Fault(name, {true, "FU_NOT_FOUND", Format("Function module \"{}\" not found.", name)});
}

std::string Schema(const Member& member, const std::string& name);

std::string Sequence(const std::vector<Member>& members) {
  std::string out;
  for (const Member& member : members) out += Schema(member, member.name);
  return Format("<xsd:complexType><xsd:all>{}</xsd:all></xsd:complexType>", out);
}

std::string Schema(const Member& member, const std::string& name) {
  const char* base = member.type == Type::kXString ? "base64Binary" : "string";
  std::string type = Format(
      R"(<xsd:simpleType><xsd:restriction base="xsd:{}">{}</xsd:restriction></xsd:simpleType>)",
      member.type == Type::kInt ? "int" : base,
      member.length > 0 ? Format(R"(<xsd:maxLength value="{}"/>)", member.length) : "");
  if (!member.members.empty() || member.type == Type::kStructure) type = Sequence(member.members);
  if (member.type == Type::kTable) {
    type = Format(R"(<xsd:complexType><xsd:sequence><xsd:element name="item" minOccurs="0" )"
                  R"(maxOccurs="unbounded">{}</xsd:element></xsd:sequence></xsd:complexType>)",
                  type);
  }
  return Format(R"(<xsd:element name="{}">{}</xsd:element>)", XmlName(name), type);
}

}  // namespace

Response CallOverSoap(Session& session, const Request& request) {
  pugi::xml_document document;
  const bool parsed = document.load_buffer(request.body.data(), request.body.size(),
                                           pugi::parse_default | pugi::parse_ws_pcdata_single);
  const pugi::xml_node element = SoapChild(SoapChild(document, "Envelope"), "Body").first_child();
  if (request.method != "POST" || !request.Header("content-type").starts_with("text/xml") ||
      !request.headers.contains("soapaction") || !parsed || NamespaceOf(element) != kFunctions) {
    return Fault("", {true, "SOAP_ERROR",
                      "Expected a POST of text/xml with a SOAPAction, and a function in its body"});
  }
  const std::string name = AbapName(element);
  const auto function = FindFunction(session.faults, name);
  if (!function) return NotFound(name);
  const auto reply = Invoke(*function, session, Read(function->interface, element));
  if (!reply) return Fault(name, reply.error());

  std::string out = Format(R"(<rfc:{}.Response xmlns:rfc="{}">)", XmlName(name), kFunctions);
  for (const Member& parameter : function->interface.members) {
    const Node* value = reply->Find(parameter.name);
    if (value) Write(out, *value, parameter.type == Type::kXString);
  }
  out += Format("</rfc:{}.Response>", XmlName(name));
  return Envelope(200, WithHalfPairs(std::move(out), "&#55357;"));
}

Response Wsdl(const Session& session, const Request& request) {
  const std::string name = request.Option("services").value_or("");
  const auto function = FindFunction(session.faults, name);
  if (!function) return NotFound(name);
  const auto without = [&](rfc::Direction direction) {
    Member part = function->interface;
    std::erase_if(part.members,
                  [&](const Member& member) { return member.direction == direction; });
    return part;
  };
  return {.content_type = kContentType,
          .body = Format(
              R"(<?xml version="1.0" encoding="utf-8"?><definitions targetNamespace="{0}" )"
              R"(xmlns="http://schemas.xmlsoap.org/wsdl/" )"
              R"(xmlns:xsd="http://www.w3.org/2001/XMLSchema"><types>)"
              R"(<xsd:schema targetNamespace="{0}">{1}{2}</xsd:schema></types></definitions>)",
              kFunctions, Schema(without(rfc::Direction::kExport), name),
              Schema(without(rfc::Direction::kImport), name + ".Response"))};
}

}  // namespace sandbox::abap
