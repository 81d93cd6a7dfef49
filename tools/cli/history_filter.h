#pragma once

#include <optional>
#include <string>

#include "accountant/finished_job.h"
#include "accountant/ledger/reader.h"
#include "classad/evaluate.h"
#include "classad/support/error.h"

namespace parley::cli {

// Which records of the history are wanted. An empty criterion admits all.
class HistoryFilter {
 public:
  struct Criteria {
    std::string user;   // a submitter's name; the domain, or both it and the group, may be left off
    std::string group;  // with its subgroups
    std::string constraint;  // an expression over a record's fields
  };

  // Throws Error for bad syntax, and warns of names that no record has.
  HistoryFilter(Criteria criteria, std::int64_t now, Warnings& warnings);

  bool admits(const accountant::CycleStamp& cycle, const accountant::Match& match);
  // The user and group may be those of either side.
  bool admits(const accountant::CycleStamp& cycle, const accountant::Eviction& eviction,
              const accountant::Match& by);
  bool admits(const accountant::FinishedJob& job);
  // By user and group alone.
  bool is_party(std::string_view submitter, std::string_view group) const;

 private:
  template <typename... Record>
  bool satisfies(const accountant::CycleStamp& cycle, const Record&... record);

  Criteria criteria_;
  std::optional<classad::Expr> constraint_;
  classad::Evaluator evaluator_;
};

}  // namespace parley::cli
