#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>

#include "collector/protocol.h"
#include "tools/cli/listing.h"
#include "tools/cli/table.h"

// The tables of `parley queue`.
namespace parley::cli {

// What the tables read.
inline constexpr std::string_view kQueueAttributes =
    "ClusterId,ProcId,Owner,QDate,JobStatus,JobPrio,Cmd,Argv,JobBatchName,TotalSubmitProcs,"
    "RemoteHost,RemoteWallClockTime,JobCurrentStartDate,EnteredCurrentStatus,HoldReason,"
    "RequestCpus,RequestMemory,WaitReason";

class StatusCounts {
 public:
  StatusCounts(std::span<const classad::Ad> jobs, CellReader& read);

  std::int64_t operator[](protocol::JobStatus status) const;

 private:
  std::map<std::int64_t, std::int64_t> counts_;
};

enum class QueueView { batches, each_job, running, held };

// The jobs of one cluster must stand together.
Table queue_table(QueueView view, std::span<const classad::Ad> jobs, std::int64_t now);

}  // namespace parley::cli
