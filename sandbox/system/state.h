#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "sandbox/abap/application_server.h"
#include "sandbox/abap/change_log.h"
#include "sandbox/ariba/realm.h"
#include "sandbox/base/random.h"
#include "sandbox/base/time.h"
#include "sandbox/data/data_set.h"
#include "sandbox/finance/company.h"
#include "sandbox/odata/gateway.h"
#include "sandbox/options.h"
#include "sandbox/system/faults.h"
#include "sandbox/system/logon.h"
#include "sandbox/system/stats.h"

namespace sandbox {

/// A backup of the SAP system's database.
struct Snapshot {
  DataSet data;
  abap::Database::Backup tables;
  odata::Odp delta_queue;
  std::optional<abap::ChangeLog> change_log;
  std::optional<finance::Company> company;
};

/// Everything that requests read and change.
struct State {
  explicit State(const Options& options)
      : seed(options.seed),
        data(options.seed, options.orders),
        gateway(options, data, faults, fault_random),
        abap(options.seed, data, faults),
        ariba(options, faults, stats) {}

  uint64_t seed;
  Clock clock;
  DataSet data;
  Stats stats;
  Logon logon{stats};

  Faults faults;
  /// These four start again whenever the faults are set.
  Random fault_random{faults.seed};
  int64_t requests_under_faults = 0;
  int64_t rows_under_faults = 0;
  int64_t holdable_requests = 0;

  int held = 0;  ///< Answers that `hold_after` keeps back now.

  odata::Gateway gateway;
  abap::ApplicationServer abap;
  ariba::Realm ariba;

  /// These two are made when they are first asked for.
  std::optional<abap::ChangeLog> change_log;
  std::optional<finance::Company> company;
  std::map<std::string, Snapshot> snapshots;
};

}  // namespace sandbox
