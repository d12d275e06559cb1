#include "spile/core/text.h"
#include "spile/source/kit/json.h"
#include "spile/source/kit/xml.h"
#include "spile/source/odata/reply.h"

namespace spile::odata {
namespace {

struct SapError {
  std::string code;
  std::string message;
  Names details;
  std::string transaction;
  std::string timestamp;

  std::string ToString() const {
    constexpr size_t kMaxDetails = 2;
    const auto clean = [](std::string_view text, size_t limit) {
      return Abbreviate(Redact(text), limit);
    };
    if (message.empty() && code.empty()) return "";
    Names messages = {clean(message, 240)};
    for (const std::string& detail : details) {
      if (detail != message && !detail.empty() && messages.size() <= kMaxDetails) {
        messages.push_back(clean(detail, 80));
      }
    }
    Names references;
    if (!code.empty()) references.push_back(clean(code, 60));
    if (!transaction.empty()) {
      references.push_back("transaction id " + clean(transaction, 40) + " in /IWFND/ERROR_LOG");
    }
    if (!timestamp.empty()) references.push_back("at " + clean(timestamp, 30));
    return Join(messages, "; ") + (references.empty() ? "" : " (" + Join(references, ", ") + ")");
  }
};

/// v2 wraps a message's text together with its language.
std::string MessageAt(const Json& object, const char* name) {
  const Json& value = MemberOf(object, name);
  return value.is_object() ? TextAt(value, "value") : TextOf(value);
}

}  // namespace

std::string ExplainJsonError(std::string_view text) {
  const Json document = ParseJson(text);
  const Json& error = MemberOf(document, "error").is_object() ? document["error"] : document;
  const Json& inner = MemberOf(error, "innererror");
  SapError sap{.code = MessageAt(error, "code"),
               .message = error.is_string() ? TextOf(error) : MessageAt(error, "message"),
               .transaction = MessageAt(inner, "transactionid") +
                              MessageAt(inner, "@SAP__common.TransactionId"),
               .timestamp = MessageAt(inner, "timestamp")};
  for (const Json* details : {&MemberOf(inner, "errordetails"), &MemberOf(error, "details")}) {
    for (const Json& detail : *details) sap.details.push_back(MessageAt(detail, "message"));
  }
  return sap.ToString();
}

std::string ExplainXmlError(pugi::xml_node error) {
  const pugi::xml_node inner = Child(error, "innererror");
  SapError sap{.code = Child(error, "code").child_value(),
               .message = Child(error, "message").child_value(),
               .transaction = Child(inner, "transactionid").child_value(),
               .timestamp = Child(inner, "timestamp").child_value()};
  for (const pugi::xml_node detail : Child(inner, "errordetails")) {
    sap.details.emplace_back(Child(detail, "message").child_value());
  }
  return sap.ToString();
}

std::string ExplainReply(const http::Response& response) {
  if (Trim(response.body).starts_with('{')) return ExplainJsonError(response.body);
  pugi::xml_document document;
  document.load_buffer(response.body.data(), response.body.size());
  return ExplainXmlError(Child(document, "error"));
}

std::string ExplainMessageHeader(const http::Response& response) {
  const std::string_view header = response.Header("sap-message");
  if (header.empty()) return "";
  if (header.starts_with('{')) {
    return MessageAt(ParseJson(header), "severity") == "error" ? ExplainJsonError(header) : "";
  }
  pugi::xml_document document;
  document.load_buffer(header.data(), header.size());
  const pugi::xml_node message = document.document_element();
  return Trim(Child(message, "severity").child_value()) == "error" ? ExplainXmlError(message) : "";
}

}  // namespace spile::odata
