#include "spile/source/abap/call/rfc_library.h"

#include <atomic>
#include <cstdlib>

#include <dlfcn.h>

#include "spile/core/text.h"

namespace spile::abap {
namespace {

std::atomic<bool> loaded = false;

std::string UsualPath() {
  const char* home = std::getenv("SAPNWRFC_HOME");
  return (home != nullptr && *home != '\0' ? Format("{}/lib/", home) : "") + "libsapnwrfc.so";
}

}  // namespace

Result<RfcLibrary> RfcLibrary::Load(const std::string& path) {
  void* const handle = dlopen((path.empty() ? UsualPath() : path).c_str(), RTLD_NOW | RTLD_LOCAL);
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
  return Fail(ErrorKind::kUsage, "{} is not SAP's NW RFC SDK 7.50: it lacks {}",
              path.empty() ? UsualPath() : path, missing.front());
}

bool RfcLibraryIsLoaded() { return loaded; }

}  // namespace spile::abap
