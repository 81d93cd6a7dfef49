#pragma once

#include "classad/name.h"

// The attributes that Parley itself reads from ads.
namespace parley::negotiator {

struct Attributes {
  using Name = classad::Name;

  Name accounting_group{"AccountingGroup"};
  Name activity{"Activity"};
  Name cached_images{"CachedImages"};
  Name cluster_id{"ClusterId"};
  Name concurrency_limits{"ConcurrencyLimits"};
  Name cpus{"Cpus"};
  Name current_rank{"CurrentRank"};
  Name daemon_machine{"DaemonMachine"};
  Name disk{"Disk"};
  Name dynamic_slot{"DynamicSlot"};
  Name global_job_id{"GlobalJobId"};
  Name gpus{"GPUs"};
  Name job_current_start_date{"JobCurrentStartDate"};
  Name job_id{"JobId"};
  Name job_prio{"JobPrio"};
  Name job_start{"JobStart"};
  Name job_start_date{"JobStartDate"};
  Name job_status{"JobStatus"};
  Name last_heard_from{"LastHeardFrom"};
  Name machine{"Machine"};
  Name machine_resources{"MachineResources"};
  Name max_job_retirement_time{"MaxJobRetirementTime"};
  Name max_runtime{"MaxRuntime"};
  Name memory{"Memory"};

  Name my_type{"MyType"};
  Name name{"Name"};
  Name nice_user{"NiceUser"};
  Name owner{"Owner"};
  Name partitionable_slot{"PartitionableSlot"};
  Name preempting_accounting_group{"PreemptingAccountingGroup"};
  Name preempting_concurrency_limits{"PreemptingConcurrencyLimits"};
  Name preempting_user{"PreemptingUser"};
  Name priority_class{"PriorityClass"};
  Name proc_id{"ProcId"};
  Name q_date{"QDate"};
  Name rank{"Rank"};
  Name remote_host{"RemoteHost"};
  Name remote_user{"RemoteUser"};
  Name request_cpus{"RequestCpus"};
  Name request_disk{"RequestDisk"};
  Name request_gpus{"RequestGPUs"};
  Name request_memory{"RequestMemory"};
  Name requirements{"Requirements"};
  Name reservation{"Reservation"};
  Name retirement_time_remaining{"RetirementTimeRemaining"};
  Name server_time{"ServerTime"};
  Name slot_id{"SlotID"};
  Name slot_type{"SlotType"};
  Name slot_weight{"SlotWeight"};
  Name state{"State"};
  Name total_job_run_time{"TotalJobRunTime"};
  Name user{"User"};

  // Recorded as read by an evaluation that could tell an ad from every other.
  Name whole_ad{"(the whole ad)"};
  // And by one that asked for the time.
  Name clock{"(the clock)"};
};

inline const Attributes& attr() {
  static const Attributes attributes;
  return attributes;
}

}  // namespace parley::negotiator
