#pragma once

#include <optional>
#include <string>
#include <vector>

#include "negotiator/why/why.h"

// The findings, as figures. Their words are in sentences.h.
namespace parley::negotiator::why {

// A condition on a match, and how many candidates fail it: empty machines for a job, or waiting
// jobs for a machine.
struct Test {
  enum class Of { job, machine, resources };

  Of of = Of::job;
  std::string text;
  std::size_t removes = 0;
  std::size_t alone = 0;        // fail no other
  std::size_t removes_now = 0;  // of the slots as they are; only for a job
};

struct Sifting {
  std::size_t candidates = 0;
  std::size_t passed = 0;
  std::vector<Test> tests;  // the job's in their order, then the others by what they remove
  // Two places in `tests`: each lets some candidate pass, but none passes both.
  std::optional<std::pair<std::size_t, std::size_t>> conflict;
};

// A change to a job, and what came of trying it.
struct Suggestion {
  enum class Kind { attribute, value, request, bound, drop };

  Kind kind = Kind::request;
  std::string from;
  std::string to;
  std::size_t machines = 0;       // that would take it when empty
  std::size_t free_machines = 0;  // that have room for it now
};

struct RoomLeft {
  std::size_t machines = 0;
  double cores = 0;
};

// Some weight, and whose it is.
struct Holding {
  std::string name;
  double weight = 0;
};

// Jobs that wait for one reason.
struct Backlog {
  const Waiting* first = nullptr;
  JobId example;
  std::size_t jobs = 0;
};

// Jobs that fit nowhere stand in nobody's way, and are not counted.
struct Line {
  std::size_t submitters_ahead = 0;  // in the group
  std::size_t jobs_ahead = 0;        // the submitter's own
};

// The cap, ceiling or limit in a job's way.
struct Bound {
  double used = 0;
  double size = 0;
};

struct JobDiagnosis {
  enum class State { waiting, matched, running, held, completed, removed, excluded, other };

  JobId id;
  std::int64_t now = 0;
  State state = State::waiting;
  std::string detail;  // the slot that it has, why it is held, how it ended, or what excludes it
  std::vector<std::string> preempts;
  std::string submitter;
  const accountant::GroupShare* group = nullptr;

  std::vector<std::string> machines;  // the slots where both Requirements hold now
  std::size_t retiring = 0;           // left out of those
  std::size_t slots = 0;
  Sifting sifting;
  RoomLeft free;                // what fits it after the cycle
  std::optional<double> cost;   // the least, of a free machine if one fits
  std::vector<Holding> takers;  // others who got room that fits it in the cycle; most first

  // For a job that waits.
  const Waiting* waiting = nullptr;
  std::optional<Bound> bound;
  Line line;
  std::vector<Hold> holds;
  std::vector<std::string> undefined;  // read by a clause that removes all, and in no ad
  std::vector<Suggestion> suggestions;
};

struct GroupDiagnosis {
  const accountant::GroupShare* share = nullptr;
  double pool_size = 0;
  double pool_usage = 0;
  std::vector<Backlog> backlogs;   // with its subgroups'; the longest first
  std::vector<Holding> borrowers;  // other groups, by how far they are above their own quota
  // Set if its quota and its siblings' sum above their parent's.
  std::optional<Bound> oversubscribed;
  bool reclaims = false;
};

struct MachineDiagnosis {
  enum class State { free, matched, claimed, retiring, full, excluded };

  std::string name;
  std::size_t slots_of_host = 1;  // if a host was asked about
  State state = State::free;
  std::string holder;
  double free_cores = 0;  // after the cycle
  double cores = 0;
  std::vector<const accountant::Match*> matches;
  std::optional<Hold> hold;
  std::vector<std::string> taints;
  Sifting sifting;
  std::vector<Backlog> backlogs;  // of the waiting jobs that it would take; the longest first
};

// These point into the inquiry's plan and snapshot, and throw as answer() does.
JobDiagnosis diagnose_job(const Inquiry& inquiry, const Question& question);
GroupDiagnosis diagnose_group(const Inquiry& inquiry, std::string_view name);
MachineDiagnosis diagnose_machine(const Inquiry& inquiry, std::string_view name);

}  // namespace parley::negotiator::why
