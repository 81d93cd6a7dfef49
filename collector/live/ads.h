#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "classad/ad.h"

// The attributes that a server reads and writes, and short ways to do so.
namespace parley::live {

struct Names {
  using Name = classad::Name;

  // Of jobs
  Name accounting_group{"AccountingGroup"};
  Name acct_group{"AcctGroup"};
  Name acct_group_user{"AcctGroupUser"};
  Name cluster_id{"ClusterId"};
  Name cmd{"Cmd"};
  Name completion_date{"CompletionDate"};
  Name entered_current_status{"EnteredCurrentStatus"};
  Name env{"Env"};
  Name environment{"Environment"};
  Name exit_by_signal{"ExitBySignal"};
  Name exit_code{"ExitCode"};
  Name exit_signal{"ExitSignal"};
  Name global_job_id{"GlobalJobId"};
  Name hold_reason{"HoldReason"};
  Name hold_reason_code{"HoldReasonCode"};
  Name hold_reason_sub_code{"HoldReasonSubCode"};
  Name job_current_start_date{"JobCurrentStartDate"};
  Name job_lease_duration{"JobLeaseDuration"};
  Name job_start_date{"JobStartDate"};
  Name job_status{"JobStatus"};
  Name last_remote_host{"LastRemoteHost"};
  Name max_runtime{"MaxRuntime"};
  Name memory_usage{"MemoryUsage"};
  Name my_type{"MyType"};
  Name num_job_starts{"NumJobStarts"};
  Name owner{"Owner"};
  Name proc_id{"ProcId"};
  Name q_date{"QDate"};
  Name release_reason{"ReleaseReason"};
  Name remote_host{"RemoteHost"};
  Name remote_sys_cpu{"RemoteSysCpu"};
  Name remote_user_cpu{"RemoteUserCpu"};
  Name remote_wall_clock_time{"RemoteWallClockTime"};
  Name remove_reason{"RemoveReason"};
  Name requirements{"Requirements"};
  Name reservation{"Reservation"};
  Name user{"User"};
  Name user_log{"UserLog"};
  Name wait_reason{"WaitReason"};
  Name wait_subject{"WaitSubject"};

  // Of slots
  Name activity{"Activity"};
  Name concurrency_limits{"ConcurrencyLimits"};
  Name current_rank{"CurrentRank"};
  Name dynamic_slot{"DynamicSlot"};
  Name job_id{"JobId"};
  Name job_start{"JobStart"};
  Name machine{"Machine"};
  Name machine_resources{"MachineResources"};
  Name max_job_retirement_time{"MaxJobRetirementTime"};
  Name name{"Name"};
  Name num_dynamic_slots{"NumDynamicSlots"};
  Name partitionable_slot{"PartitionableSlot"};
  Name rank{"Rank"};
  Name remote_autoregroup{"RemoteAutoregroup"};
  Name remote_negotiating_group{"RemoteNegotiatingGroup"};
  Name remote_owner{"RemoteOwner"};
  Name remote_user{"RemoteUser"};
  Name slot_id{"SlotID"};
  Name slot_type{"SlotType"};
  Name state{"State"};
};

inline const Names& names() {
  static const Names all;
  return all;
}

inline classad::Expr text(std::string_view value) {
  return classad::Expr(classad::Value::string(value));
}
inline classad::Expr integer(std::int64_t value) {
  return classad::Expr(classad::Value::integer(value));
}
inline classad::Expr real(double value) { return classad::Expr(classad::Value::real(value)); }
inline classad::Expr truth(bool value) { return classad::Expr(classad::Value::boolean(value)); }

// These read literals alone. Anything else is empty, or 0. The text lasts until the ad changes.
inline std::string_view text_in(const classad::Ad& ad, classad::Name name) {
  const classad::Expr* expr = ad.find(name);
  const classad::Value* value = expr != nullptr ? expr->literal() : nullptr;
  return value != nullptr && value->is(classad::Type::string) ? value->as_string() : "";
}
inline double number_in(const classad::Ad& ad, classad::Name name) {
  const classad::Expr* expr = ad.find(name);
  return expr != nullptr && expr->literal() != nullptr ? expr->literal()->number().value_or(0) : 0;
}
inline std::int64_t integer_in(const classad::Ad& ad, classad::Name name) {
  return static_cast<std::int64_t>(number_in(ad, name));
}

inline bool defines(const classad::Ad& ad, classad::Name name) {
  const classad::Expr* expr = ad.find(name);
  return expr != nullptr && *expr != classad::Expr();
}

// Unlike Ad::erase, this never parts an ad from its base.
inline void unset(classad::Ad& ad, classad::Name name) {
  if (ad.base() != nullptr && ad.base()->find(name) != nullptr) return ad.set(name, {});
  ad.erase(name);
}

}  // namespace parley::live
