#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "negotiator/pool/lookup.h"
#include "negotiator/why/sieve.h"

namespace parley::negotiator::why {
namespace {

using MachineState = MachineDiagnosis::State;

// The slot of that name, or else all those of that host.
std::vector<const Machine*> machines_called(std::span<const Machine> machines,
                                            std::string_view name) {
  std::vector<const Machine*> of_host;
  std::vector<std::string_view> names;
  for (const Machine& machine : machines) {
    if (equal_ignoring_case(machine.name, name)) return {&machine};
    const std::string_view host =
        std::string_view(machine.name).substr(machine.name.rfind('@') + 1);
    if (equal_ignoring_case(host, name) ||
        equal_ignoring_case(host.substr(0, host.find('.')), name) ||
        equal_ignoring_case(SlotKey(machine.name).startd, name)) {
      of_host.push_back(&machine);
    }
    names.push_back(name.find('@') == std::string_view::npos ? host : machine.name);
  }
  if (!of_host.empty()) return of_host;
  const auto guess = nearest(name, names);
  throw Unknown(fmt::format("there is no machine {}{}", name,
                            guess ? fmt::format("; did you mean {}?", *guess) : ""));
}

// Of a host's slots, the first that is free says most about why it idles.
SlotId choose_slot(Scene& scene, std::span<const Machine* const> machines, std::size_t& count) {
  std::vector<SlotId> slots;
  for (const Machine* machine : machines) {
    if (const SlotId slot = slot_named(scene.pool(), machine->name); slot != kNone)
      slots.push_back(slot);
  }
  if (slots.empty()) return kNone;
  const Pool& pool = scene.pool();
  count =
      std::ranges::count_if(slots, [&](SlotId id) { return !pool.slots[id].returns_to_parent(); });
  return std::ranges::min(slots, {}, [&](SlotId id) {
    return std::tuple(pool.slots[id].availability != Availability::free,
                      scene.matching().states.current(id) == kNone, id);
  });
}

void describe_slot(Scene& scene, SlotId id, MachineDiagnosis& diagnosis) {
  const Pool& pool = scene.pool();
  const Slot& slot = pool.slots[id];
  SlotStates& states = scene.matching().states;
  diagnosis.cores = scene.cores(states.emptied(id));
  const Topology& topology = scene.matching().placement.topology();
  for (const Taint& taint : topology.taint_sets()[topology.taint_set_of(topology.host_of(id))]) {
    diagnosis.taints.push_back(to_string(taint));
  }
  if (slot.holder != kNone) diagnosis.holder = pool.submitters[slot.holder].name;

  if (states.current(id) == kNone) {
    diagnosis.state = MachineState::matched;
  } else if (slot.availability != Availability::free) {
    const bool retiring = slot.holder == kNone && scene.is_retiring(id);
    diagnosis.state = retiring ? MachineState::retiring : MachineState::claimed;
  } else {
    diagnosis.free_cores = scene.cores(states.current(id));
    if (slot.carvable && diagnosis.free_cores <= 0) {
      diagnosis.state = diagnosis.matches.empty() ? MachineState::full : MachineState::matched;
    }
  }
}

void sift_jobs(const Inquiry& inquiry, Scene& scene, StateId state, MachineDiagnosis& diagnosis) {
  const std::vector<const Waiting*> reasons = reasons_by_place(inquiry);
  Shapes& shapes = scene.matching().shapes;
  Sieve sieve(scene);
  Backlogs backlogs;
  for (SubmitterId submitter = 0; submitter < scene.pool().submitters.size(); ++submitter) {
    shapes.refine(submitter);
    // A test may read new attributes. The shapes that split off join the end of the list.
    for (std::size_t i = 0; i < shapes.of(submitter).size(); ++i) {
      const ShapeId shape = shapes.of(submitter)[i];
      const Sieve::Failures failures = sieve.test(shape, state);
      shapes.refine(submitter);
      std::size_t waiting = 0;
      for (const JobIndex index : shapes[shape].jobs) {
        const QueuedJob& job = scene.pool().jobs[index];
        if (reasons[job.place] == nullptr) continue;
        ++waiting;
        if (failures.empty()) backlogs.add(*reasons[job.place], job.job->id);
      }
      if (waiting > 0) sieve.count(failures, waiting);
      shapes[shape].matched = shapes[shape].jobs.size();  // so that it splits no further
    }
  }
  diagnosis.sifting = sieve.result();
  diagnosis.backlogs = backlogs.longest_first();
}

}  // namespace

MachineDiagnosis diagnose_machine(const Inquiry& inquiry, std::string_view name) {
  const std::vector<const Machine*> machines = machines_called(inquiry.snapshot.machines, name);
  Scene scene(inquiry);
  MachineDiagnosis diagnosis;
  const SlotId slot = choose_slot(scene, machines, diagnosis.slots_of_host);
  if (slot == kNone) return {.name = machines.front()->name, .state = MachineState::excluded};

  diagnosis.name = scene.pool().slots[slot].machine->name;
  for (const accountant::Match& match : inquiry.plan.cycle.matches) {
    const bool evicts_it =
        std::ranges::count(match.evictions, diagnosis.name, &accountant::Eviction::slot) > 0;
    if (match.machine == diagnosis.name || evicts_it) diagnosis.matches.push_back(&match);
  }
  const auto hold = std::ranges::find(inquiry.plan.holds, diagnosis.name, &Hold::machine);
  if (hold != inquiry.plan.holds.end()) diagnosis.hold = *hold;

  describe_slot(scene, slot, diagnosis);
  if (diagnosis.state == MachineState::free) {
    sift_jobs(inquiry, scene, scene.matching().states.current(slot), diagnosis);
  }
  return diagnosis;
}

}  // namespace parley::negotiator::why
