#include "spile/app/guarded_destination.h"

#include <mutex>

#include "spile/limits/logon_guard.h"

namespace spile::app {
namespace {

/// Its tables need no guard of their own, since each has just been opened with the same logon.
class GuardedDestination final : public Destination {
 public:
  GuardedDestination(std::shared_ptr<Destination> inner, const DestinationLogon& logon,
                     const std::string& state_folder)
      : inner_(std::move(inner)),
        guard_(state_folder, Format("user {} at {}", logon.user, inner_->Identity()),
               logon.password, logon.name, logon.retest) {}

  std::string Identity() const override { return inner_->Identity(); }
  bool Merges() const override { return inner_->Merges(); }

  Status Check(const CheckSink& passed, const Context& context) override {
    return UnderGuard(context, [&] { return inner_->Check(passed, context); });
  }

  Result<std::unique_ptr<Table>> Open(const TableName& name, const Context& context) override {
    return UnderGuard(context, [&] { return inner_->Open(name, context); });
  }

  Result<std::vector<TableName>> List(const Context& context) override {
    return UnderGuard(context, [&] { return inner_->List(context); });
  }

 private:
  template <typename Work>
  std::invoke_result_t<Work> UnderGuard(const Context& context, const Work& work) {
    const auto alone = guard_.Enter(/*alone=*/false, context);
    if (!alone) {
      const std::scoped_lock lock(mutex_);
      return std::unexpected(rejection_.value_or(alone.error()));
    }
    auto result = work();
    if (!result && result.error().kind == ErrorKind::kLogonRejected) {
      const std::scoped_lock lock(mutex_);
      rejection_ = guard_.Reject(result.error().message);
      return std::unexpected(*rejection_);
    }
    if (result && alone->has_value()) SPILE_TRY(guard_.Accept());
    return result;
  }

  std::shared_ptr<Destination> inner_;
  LogonGuard guard_;
  std::mutex mutex_;
  std::optional<Error> rejection_;  ///< Has the database's own words, which the block lacks.
};

}  // namespace

std::shared_ptr<Destination> GuardLogon(std::shared_ptr<Destination> destination,
                                        const DestinationLogon& logon,
                                        const std::string& state_folder) {
  return std::make_shared<GuardedDestination>(std::move(destination), logon, state_folder);
}

}  // namespace spile::app
