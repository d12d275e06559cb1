#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "spile/core/error.h"
#include "spile/source/abap/call/caller.h"

namespace spile::abap {

/// The part of SAP's NW RFC SDK that spile calls. Its text is UTF-16.
struct RfcLibrary {
  using Handle = void*;
  using Text = const char16_t*;

  enum Code : int32_t {
    kOk = 0,
    kCommunicationFailure = 1,
    kLogonFailure = 2,
    kClosed = 6,
    kTimeout = 8,
    kBufferTooSmall = 23,
  };

  struct Parameter {
    Text name;
    Text value;
  };

  struct Info {
    int32_t code;
    int32_t group;
    char16_t key[128];
    char16_t message[512];
    char16_t abap_message[21 + 2 + 4 + 4 * 51];
  };

  Handle (*open_connection)(const Parameter*, unsigned, Info*);
  int32_t (*close_connection)(Handle, Info*);
  int32_t (*cancel)(Handle, Info*);
  Handle (*get_function_desc)(Handle, Text, Info*);
  Handle (*create_function)(Handle, Info*);
  int32_t (*destroy_function)(Handle, Info*);
  int32_t (*invoke)(Handle connection, Handle function, Info*);

  int32_t (*set_string)(Handle, Text name, Text, unsigned, Info*);
  int32_t (*set_int)(Handle, Text name, int32_t, Info*);
  int32_t (*set_xstring)(Handle, Text name, const char*, unsigned, Info*);
  int32_t (*get_string)(Handle, Text name, char16_t*, unsigned, unsigned*, Info*);
  int32_t (*get_xstring)(Handle, Text name, char*, unsigned, unsigned*, Info*);

  int32_t (*get_structure)(Handle, Text name, Handle*, Info*);
  int32_t (*get_table)(Handle, Text name, Handle*, Info*);
  int32_t (*get_row_count)(Handle, unsigned*, Info*);
  int32_t (*move_to)(Handle, unsigned, Info*);
  Handle (*append_new_row)(Handle, Info*);

  /// Loads the library at `path`, or if that is empty from `$SAPNWRFC_HOME/lib` or the system's
  /// library path. It stays loaded.
  static Result<RfcLibrary> Load(const std::string& path);
};

static_assert(sizeof(RfcLibrary::Info) == 1752);

/// Once this is so, the process must end without running exit handlers: the SDK's can abort.
bool RfcLibraryIsLoaded();

/// One logon through the RFC library, for one thread at a time. A rejected logon is
/// `kLogonRejected`, and a fault of the network `kUnavailable`.
class RfcConnection {
 public:
  using Parameters = std::vector<std::pair<std::string, std::string>>;

  /// `library` must outlive the connection.
  static Result<std::unique_ptr<RfcConnection>> Open(const RfcLibrary& library,
                                                     const Parameters& parameters);

  RfcConnection(const RfcLibrary& library, RfcLibrary::Handle handle)
      : library_(library), handle_(handle) {}
  RfcConnection(const RfcConnection&) = delete;
  RfcConnection& operator=(const RfcConnection&) = delete;
  ~RfcConnection();

  /// After an error or a `Failure`, SAP may have closed the connection.
  Result<Answer> Invoke(const Call& call, Micros timeout, const Context& context);

 private:
  Status RunCancellable(Micros timeout, const Context& context, const std::function<void()>& call);

  const RfcLibrary& library_;
  RfcLibrary::Handle handle_;
};

}  // namespace spile::abap
