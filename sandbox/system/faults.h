#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace sandbox {

/// Changes made before every `every`th request.
struct Churn {
  int every = 0;
  int insert = 0, update = 0, late = 0, remove = 0;
};

/// The mistakes of an OData service that a customer has coded by hand.
struct HandCoding {
  std::string only_of_or, only_of_and;
  std::map<std::string, std::string> run_as = {
      {"ne", "ne"}, {"lt", "lt"}, {"le", "le"}, {"gt", "gt"}, {"ge", "ge"}};
  bool no_null_test = false, dump_on_key_range = false;
  int up_to_rows = 0, sort_loses = 0;
  std::string required_filter, unfilterable;
};

/// What the Basis team has set for the add-on, and what follows from it.
struct Basis {
  bool off = false;
  int max_calls = 0;
  double busy = 0;
  int late_above = 0;
  bool no_functions = false;
};

/// The state of spile's add-on. Knobs are split among bases, since a JSON macro takes only 63.
struct AddonFaults : HandCoding {
  bool no_addon = false, old_addon = false;
  Basis basis;
};

/// The ways in which the system can be made awkward. docs/reference/sandbox.md describes each one.
struct Faults : AddonFaults {
  uint64_t seed = 1;

  // Any request. The fractions are shares of all requests.
  int latency_ms = 0;
  int hold_after = -1;
  std::string hold_matching;
  double error_429 = 0, error_500 = 0, error_503 = 0, drop = 0, cut = 0;
  int retry_after = 1;
  int64_t fail_after_rows = -1;
  int fail_status = 500;
  bool logon_page = false;
  int token_seconds = 3600;
  Churn churn;

  // Queries
  int page_cap = 0;
  bool no_next_link = false;
  int repeat_rows = 0;
  int timeout_above = 0;
  bool unordered = false;
  bool ignore_filter = false, ignore_skip = false, ignore_orderby = false, no_count = false;
  bool declare_limits = false;

  // The shape of the data
  bool alpha_keys = false;
  bool add_column = false, drop_column = false, widen_column = false;

  // Change feeds
  bool odp_additive = false, odp_no_delta_link = false;

  // ABAP tables
  bool patched_read_table = false, et_data_only = false, et_data_on_request = false;
  bool english_numbers = false, bare_numbers = false;
  int code_page = 4103;
  bool no_system_info = false, rows_in_order = false;
  bool sapds_read_table = false, bods_read_table = false, no_bbp_read_table = false;
  bool no_soap = false;
  int dump_above = 200'000;
  int extra_tables = 0;
  bool cache_replies = false;

  // Ariba
  int ariba_second_ms = 1000;
  int ariba_daily_jobs = 40, ariba_daily_metadata = 500;
  int ariba_daily_results = 1000, ariba_daily_synchronous = 300;
  int ariba_job_records = 0, ariba_file_records = 0;
  int ariba_job_ms = 200;
  int ariba_token_seconds = 1440;
  bool ariba_custom_field = false, ariba_shape_change = false;
  bool ariba_wrong_count = false, ariba_repeat_token = false;
  std::string ariba_job_error, ariba_archive;
};

}  // namespace sandbox
