#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "config/submit/queue.h"
#include "config/submit/rules.h"

namespace parley::submit {

// Makes the jobs of one submit file. Every rule runs for the first job of a queue statement, and
// for its other jobs only the rules that then read something of that job's own.
class Cluster {
 public:
  // All must outlive the Cluster.
  Cluster(const Context& context, const SubmitterHost& host, Macros& macros, Warnings& warnings);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // Must hear of every name that is assigned, since some names bring a rule with them.
  void notice(std::string_view name, const Location& where);
  void add_jobs(const Queue& queue);
  std::vector<classad::Ad> take_jobs() { return std::move(jobs_); }

 private:
  // In the order that they run.
  enum class Stage { attribute, command, request, requirements, placement };
  struct Step {
    Stage stage;
    NamedRule rule;
    bool varies = false;
    std::vector<classad::Attribute> made;
  };

  void add_step(Stage stage, NamedRule rule);
  void run(Step& step);
  void run_first(Step& step);
  void apply_requirements();
  void run_all_steps();
  void compare_with_base();
  classad::Ad current_job();

  Macros* macros_;
  Draft draft_;
  std::set<std::string> noticed_;
  std::vector<Step> steps_;
  std::shared_ptr<const classad::Ad> base_;  // the first job
  std::vector<classad::Ad> jobs_;

  // Of the current queue statement.
  classad::Ad forced_;                             // by +Attr, for its first job
  std::vector<Step*> varying_;                     // the steps to run again
  std::vector<classad::Attribute> fixed_changes_;  // from the base, for all its jobs
  std::vector<classad::Name> unsettled_;           // in the base, and not set by a fixed step
  std::vector<classad::Attribute> changes_;        // room to work in
};

}  // namespace parley::submit
