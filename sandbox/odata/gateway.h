#pragma once

#include <span>
#include <string>
#include <vector>

#include "sandbox/base/result.h"
#include "sandbox/data/data_set.h"
#include "sandbox/http/message.h"
#include "sandbox/odata/bench_service.h"
#include "sandbox/odata/call.h"
#include "sandbox/odata/delta_links.h"
#include "sandbox/odata/odp.h"
#include "sandbox/options.h"
#include "sandbox/system/faults.h"

namespace sandbox::odata {

/// Every OData service of the system. Not thread-safe.
class Gateway {
 public:
  Gateway(const Options& options, const DataSet& data, const Faults& faults, Random& random)
      : data_(data),
        faults_(faults),
        random_(random),
        bench_(options.seed, options.bench_rows, options.bench_step) {}

  static bool Serves(const Request& request);
  Response Handle(const Request& request, const std::string& user, Ticks now);

  /// The table behind `Set` or `SERVICE.Set`, valid until the data changes.
  Result<Table> FindTable(std::string_view name) const;

  Odp& DeltaQueue() { return odp_; }

 private:
  /// Describing the services is cheap, so each request sees them as data and faults now are.
  std::vector<Service> Services() const;
  Result<Response> Route(const Request& request, const std::string& user, Ticks now);
  Result<Response> Answer(const Call& call, std::span<const std::string> path);

  const DataSet& data_;
  const Faults& faults_;
  Random& random_;
  BenchService bench_;
  Odp odp_{data_};
  DeltaLinks delta_links_{data_};
};

}  // namespace sandbox::odata
