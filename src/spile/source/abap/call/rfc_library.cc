#include "spile/source/abap/call/rfc_library.h"

#include <atomic>
#include <cstdlib>
#include <deque>
#include <span>
#include <thread>

#include <arrow/result.h>
#include <arrow/util/utf8.h>
#include <dlfcn.h>

#include "spile/core/surrogates.h"
#include "spile/core/text.h"

namespace spile::abap {
namespace {

std::atomic<bool> loaded = false;

using Handle = RfcLibrary::Handle;
using Info = RfcLibrary::Info;

/// Text that is not UTF-8 becomes empty, which SAP refuses.
std::u16string Wide(std::string_view text) {
  return arrow::util::UTF8StringToUTF16(text).ValueOr(u"");
}

std::string Narrow(std::span<const char16_t> field) {
  const std::u16string_view text(field);
  return std::string(Trim(ToWtf8(text.substr(0, text.find(u'\0')))));
}

Failure FailureOf(const Info& info) { return {Narrow(info.key), Narrow(info.message)}; }

/// The library's error as one of ours, or as the answer of a system that was reached.
Result<Answer> ToAnswer(const Info& info) {
  Failure failure = FailureOf(info);
  switch (info.code) {
    case RfcLibrary::kLogonFailure:
      return Fail(ErrorKind::kLogonRejected, "{}", failure.ToString());
    case RfcLibrary::kCommunicationFailure:
    case RfcLibrary::kClosed:
    case RfcLibrary::kTimeout:
      return Fail(ErrorKind::kUnavailable, "{}", failure.ToString());
    default:
      return Answer{.failure = std::move(failure)};
  }
}

bool Fill(const RfcLibrary& library, Handle function, const Call& call, Info& info) {
  const auto set_text = [&](Handle holder, std::string_view name, std::string_view text) {
    const std::u16string value = Wide(text);
    return library.set_string(holder, Wide(name).c_str(), value.c_str(), value.size(), &info) == 0;
  };
  for (const auto& [name, text] : call.texts) {
    if (!set_text(function, name, text)) return false;
  }
  for (const auto& [name, number] : call.numbers) {
    if (library.set_int(function, Wide(name).c_str(), number, &info) != 0) return false;
  }
  for (const auto& [name, bytes] : call.bytes) {
    if (library.set_xstring(function, Wide(name).c_str(), bytes.data(), bytes.size(), &info) != 0) {
      return false;
    }
  }
  for (const Call::Input& input : call.inputs) {
    Handle table = nullptr;
    if (library.get_table(function, Wide(input.table).c_str(), &table, &info) != 0) return false;
    for (const std::string& text : input.rows) {
      const Handle row = library.append_new_row(table, &info);
      if (row == nullptr || !set_text(row, input.field, text)) return false;
    }
  }
  return true;
}

/// Copies values out of a function that has run.
class Fetcher {
 public:
  explicit Fetcher(const RfcLibrary& library) : library_(library) {}

  Result<Answer> Fetch(Handle function, const Call& call) {
    Answer answer{.storage = cells_};
    for (const std::string& name : call.exports) {
      answer.exports[name] = Text(function, Wide(name)).value_or("");
    }
    for (const std::string& name : call.byte_exports) {
      std::string& bytes = answer.exports[name];
      SPILE_ASSIGN(const unsigned size, Get(library_.get_xstring, function, Wide(name), bytes));
      bytes.resize(size);
    }
    for (const Call::Output& output : call.outputs) {
      const bool structure = output.kind == Call::Output::Kind::kExportedStructure;
      const auto get = structure ? library_.get_structure : library_.get_table;
      Handle holder = nullptr;
      if (get(function, Wide(output.table).c_str(), &holder, &info_) != 0) continue;
      WideNames fields;
      for (const std::string& name : output.fields) fields.push_back(Wide(name));
      std::vector<std::string_view>& cells = answer.tables[output.table];
      SPILE_TRY(structure ? FetchRow(holder, fields, cells) : FetchTable(holder, fields, cells));
    }
    return answer;
  }

 private:
  using WideNames = std::vector<std::u16string>;

  std::unexpected<Error> Refusal() const {
    return Fail(ErrorKind::kRefused, "the RFC library says: {}", FailureOf(info_).ToString());
  }

  /// Calls a getter, again with more room if it asks for that. Returns the value's length.
  template <typename Getter, typename Buffer>
  Result<unsigned> Get(Getter getter, Handle holder, const std::u16string& name, Buffer& buffer) {
    unsigned length = 0;
    int32_t code = getter(holder, name.c_str(), buffer.data(), buffer.size(), &length, &info_);
    if (code == RfcLibrary::kBufferTooSmall) {
      buffer.resize(length + 1);
      code = getter(holder, name.c_str(), buffer.data(), buffer.size(), &length, &info_);
    }
    if (code != RfcLibrary::kOk) return Refusal();
    return length;
  }

  Result<std::string> Text(Handle holder, const std::u16string& name) {
    SPILE_ASSIGN(const unsigned length, Get(library_.get_string, holder, name, buffer_));
    return ToWtf8(std::u16string_view(buffer_).substr(0, length));
  }

  Status FetchRow(Handle row, const WideNames& fields, std::vector<std::string_view>& cells) {
    for (const std::u16string& field : fields) {
      SPILE_ASSIGN(cells_->emplace_back(), Text(row, field));
      cells.emplace_back(cells_->back());
    }
    return {};
  }

  Status FetchTable(Handle table, const WideNames& fields, std::vector<std::string_view>& cells) {
    unsigned rows = 0;
    if (library_.get_row_count(table, &rows, &info_) != 0) return Refusal();
    for (unsigned row = 0; row < rows; ++row) {
      if (library_.move_to(table, row, &info_) != 0) return Refusal();
      SPILE_TRY(FetchRow(table, fields, cells));
    }
    return {};
  }

  const RfcLibrary& library_;
  Info info_{};
  std::u16string buffer_ = std::u16string(1024, u'\0');
  std::shared_ptr<std::deque<std::string>> cells_ = std::make_shared<std::deque<std::string>>();
};

}  // namespace

Result<RfcLibrary> RfcLibrary::Load(const std::string& path) {
  if (path.empty()) {
    const char* home = std::getenv("SAPNWRFC_HOME");
    return Load((home != nullptr && *home != '\0' ? Format("{}/lib/", home) : "") +
                "libsapnwrfc.so");
  }
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    return Fail(ErrorKind::kUsage,
                "`via: rfc` needs SAP's NW RFC SDK, which cannot be loaded ({}). Download SAP NW "
                "RFC SDK 7.50 from https://support.sap.com/en/product/connectors/nwrfcsdk.html, "
                "set `library` to its lib/libsapnwrfc.so, and add that folder to LD_LIBRARY_PATH",
                Abbreviate(dlerror(), 400));
  }
  loaded = true;
  RfcLibrary library{};
  Names missing;
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) missing.emplace_back(name);
  };
  find(library.open_connection, "RfcOpenConnection");
  find(library.close_connection, "RfcCloseConnection");
  find(library.cancel, "RfcCancel");
  find(library.get_function_desc, "RfcGetFunctionDesc");
  find(library.create_function, "RfcCreateFunction");
  find(library.destroy_function, "RfcDestroyFunction");
  find(library.invoke, "RfcInvoke");
  find(library.set_string, "RfcSetString");
  find(library.set_int, "RfcSetInt");
  find(library.set_xstring, "RfcSetXString");
  find(library.get_string, "RfcGetString");
  find(library.get_xstring, "RfcGetXString");
  find(library.get_structure, "RfcGetStructure");
  find(library.get_table, "RfcGetTable");
  find(library.get_row_count, "RfcGetRowCount");
  find(library.move_to, "RfcMoveTo");
  find(library.append_new_row, "RfcAppendNewRow");
  if (missing.empty()) return library;
  return Fail(ErrorKind::kUsage, "{} is not SAP's NW RFC SDK 7.50: it lacks {}", path,
              missing.front());
}

bool RfcLibraryIsLoaded() { return loaded; }

Result<std::unique_ptr<RfcConnection>> RfcConnection::Open(const RfcLibrary& library,
                                                           const Parameters& parameters) {
  std::deque<std::u16string> texts;
  std::vector<RfcLibrary::Parameter> given;
  for (const auto& [name, value] : parameters) {
    if (value.empty()) continue;
    given.push_back(
        {texts.emplace_back(Wide(name)).c_str(), texts.emplace_back(Wide(value)).c_str()});
  }
  Info info{};
  const Handle handle = library.open_connection(given.data(), given.size(), &info);
  if (handle != nullptr) return std::make_unique<RfcConnection>(library, handle);
  SPILE_ASSIGN(const Answer answer, ToAnswer(info));
  return Fail(ErrorKind::kRefused, "{}", answer.failure->ToString());
}

RfcConnection::~RfcConnection() {
  Info info{};
  library_.close_connection(handle_, &info);
}

Result<Answer> RfcConnection::Invoke(const Call& call, Micros timeout, const Context& context) {
  Info info{};
  Handle described = nullptr;
  SPILE_TRY(RunCancellable(timeout, context, [&] {
    described = library_.get_function_desc(handle_, Wide(call.function).c_str(), &info);
  }));
  const Handle made = described != nullptr ? library_.create_function(described, &info) : nullptr;
  if (made == nullptr) return ToAnswer(info);
  const std::shared_ptr<void> function(made, [this](Handle done) {
    Info ignored{};
    library_.destroy_function(done, &ignored);
  });
  if (!Fill(library_, made, call, info)) return ToAnswer(info);
  SPILE_TRY(
      RunCancellable(timeout, context, [&] { info.code = library_.invoke(handle_, made, &info); }));
  return info.code == RfcLibrary::kOk ? Fetcher(library_).Fetch(made, call) : ToAnswer(info);
}

/// The call blocks, so another thread cancels it on a timeout or an interruption.
Status RfcConnection::RunCancellable(Micros timeout, const Context& context,
                                     const std::function<void()>& call) {
  std::stop_source wake;
  const std::stop_callback interrupt(context.stop, [&] { wake.request_stop(); });
  std::atomic<bool> finished = false;
  bool cancelled = false;
  {
    const std::jthread watchdog([&] {
      std::ignore = Context{wake.get_token()}.Sleep(timeout);
      cancelled = !finished;
      Info ignored{};
      if (cancelled) library_.cancel(handle_, &ignored);
    });
    call();
    finished = true;
    wake.request_stop();
  }
  SPILE_TRY(context.Check());
  if (!cancelled) return {};
  return Fail(ErrorKind::kTooLarge, "SAP did not answer within the timeout of {}",
              FormatDuration(timeout));
}

}  // namespace spile::abap
