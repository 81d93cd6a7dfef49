#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "collector/literals.h"
#include "negotiator/pool/attributes.h"

// The attributes that a server reads and writes, and short ways to do so.
namespace parley::live {

struct Names : negotiator::Attributes {
  // Of jobs
  Name acct_group{"AcctGroup"};
  Name acct_group_user{"AcctGroupUser"};
  Name cmd{"Cmd"};
  Name completion_date{"CompletionDate"};
  Name daemon{"Daemon"};
  Name daemon_template{"DaemonTemplate"};
  Name entered_current_status{"EnteredCurrentStatus"};
  Name env{"Env"};
  Name environment{"Environment"};
  Name exit_by_signal{"ExitBySignal"};
  Name exit_code{"ExitCode"};
  Name exit_signal{"ExitSignal"};
  Name gang_size{"GangSize"};
  Name held_by_admin{"HeldByAdmin"};
  Name hold_reason{"HoldReason"};
  Name hold_reason_code{"HoldReasonCode"};
  Name hold_reason_sub_code{"HoldReasonSubCode"};
  Name job_lease_duration{"JobLeaseDuration"};
  Name last_remote_host{"LastRemoteHost"};
  Name last_vacate_time{"LastVacateTime"};
  Name memory_usage{"MemoryUsage"};
  Name num_job_starts{"NumJobStarts"};
  Name release_reason{"ReleaseReason"};
  Name remote_sys_cpu{"RemoteSysCpu"};
  Name remote_user_cpu{"RemoteUserCpu"};
  Name remote_wall_clock_time{"RemoteWallClockTime"};
  Name remove_reason{"RemoveReason"};
  Name user_log{"UserLog"};
  Name vacate_reason{"VacateReason"};
  Name wait_reason{"WaitReason"};
  Name wait_subject{"WaitSubject"};

  // Of slots
  Name cordoned{"Cordoned"};
  Name draining{"Draining"};
  Name not_ready_since{"NotReadySince"};
  Name num_dynamic_slots{"NumDynamicSlots"};
  Name ready{"Ready"};
  Name remote_autoregroup{"RemoteAutoregroup"};
  Name remote_negotiating_group{"RemoteNegotiatingGroup"};
  Name remote_owner{"RemoteOwner"};
  Name taint_reason{"TaintReason"};
  Name taints{"Taints"};
  Name unreachable{"Unreachable"};
  Name unreachable_since{"UnreachableSince"};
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
// An integer if it is whole.
inline classad::Expr quantity(double amount) {
  const bool whole = amount == std::floor(amount) && std::abs(amount) < 1e15;
  return whole ? integer(static_cast<std::int64_t>(amount)) : real(amount);
}

// These read literals alone. Anything else is empty, or 0. The text lasts until the ad changes.
using collector::text_in;
inline double number_in(const classad::Ad& ad, classad::Name name) {
  return collector::literal_in(ad, name).number().value_or(0);
}
inline std::int64_t integer_in(const classad::Ad& ad, classad::Name name) {
  return static_cast<std::int64_t>(number_in(ad, name));
}

inline bool defines(const classad::Ad& ad, classad::Name name) {
  const classad::Expr* expr = ad.find(name);
  return expr != nullptr && *expr != classad::Expr();
}

inline bool agree_on(const classad::Ad& a, const classad::Ad& b,
                     std::span<const classad::Name> read) {
  return std::ranges::all_of(read, [&](classad::Name name) {
    const classad::Expr* in_a = a.find(name);
    const classad::Expr* in_b = b.find(name);
    return in_a == in_b || (in_a != nullptr && in_b != nullptr && *in_a == *in_b);
  });
}

// A slot's Machine, or else what follows the '@' of its Name.
inline std::string_view host_name_of(const classad::Ad& slot) {
  const std::string_view machine = text_in(slot, names().machine);
  const std::string_view name = text_in(slot, names().name);
  return machine.empty() ? name.substr(name.rfind('@') + 1) : machine;
}

// Unlike Ad::erase, this never parts an ad from its base.
inline void unset(classad::Ad& ad, classad::Name name) {
  if (ad.base() != nullptr && ad.base()->find(name) != nullptr) return ad.set(name, {});
  ad.erase(name);
}

}  // namespace parley::live
