#pragma once

#include <string>

#include "spile/app/json.h"
#include "spile/reconcile/verify.h"

// What is kept of `verify`: an event in the history, and each table's last result for its next tag.

namespace spile::app {

/// "values", "totals" or "counts".
const char* WhatIsCompared(const VerifyOptions& options);

/// A result as tags and reports hold it. It names no row.
Json VerificationRecord(const Verification& found, const VerifyOptions& options);

/// Such as "totals agree at version 3".
std::string DescribeVerification(const Json& record);

/// Removes from a record what may quote rows, or count them in a sum.
void ForgetTotals(Json& record);

/// `VerifyTable`, which is then recorded.
Result<Verification> VerifyAndRecord(const TableJob& job, const VerifyOptions& options, bool served,
                                     const Context& context);

/// The record of the table's last verification in this state folder, or null.
Json LastVerification(const std::string& state_folder, const TableName& table);

}  // namespace spile::app
