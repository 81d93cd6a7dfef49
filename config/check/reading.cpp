#include "config/check/reading.h"

#include <fmt/core.h>

#include "classad/support/text.h"

namespace parley::config {
namespace {

constexpr std::size_t kMostInvalidKnobs = 100;  // Each costs another reading.
constexpr std::string_view kProbeGroup = "any_group";

class WatchedReading {
 public:
  explicit WatchedReading(Configuration& configuration)
      : configuration_(configuration), macros_(configuration.expander().macros()) {
    configuration.set_overlay([this](std::string_view name) { return look_up(name); });
  }
  ~WatchedReading() { configuration_.set_overlay({}); }

  Reading read(std::span<const KnobConsumer> consumers) && {
    run({[this](const Configuration& configuration, Warnings& warnings) {
      reading_.policy = make_policy(configuration, warnings);
    }});
    for (const KnobConsumer& consumer : consumers) {
      if (reading_.policy) run(consumer);
    }
    return std::move(reading_);
  }

 private:
  const Macro* look_up(std::string_view name) {
    const std::string key = to_lower(macros_.without_prefix(name));
    reading_.looked_up.emplace(key, name);
    if (part_.empty()) reading_.used_by_pool.emplace(key, name);
    if (!reading_.set_aside.contains(key)) return nullptr;
    const Macro* usual = macros_.find_default(key);
    return usual != nullptr ? usual : &nothing_;
  }

  void run(const KnobConsumer& consumer) {
    part_ = consumer.optional_part;
    for (bool again = true; again;) {
      Warnings warnings;
      try {
        consumer.read(configuration_, warnings);
        again = false;
      } catch (const Error& error) {
        add(reading_.faults, part_.empty() ? Severity::error : Severity::warning, "invalid",
            error.diagnostic());
        again = reading_.faults.size() < kMostInvalidKnobs && set_aside(error.diagnostic());
        if (again) continue;
      }
      for (const Diagnostic& warning : warnings) {
        add(reading_.complaints, part_.empty() ? Severity::warning : Severity::note, "suspect",
            warning);
      }
    }
  }

  void add(Findings& findings, Severity severity, std::string_view kind, Diagnostic diagnostic) {
    if (!told_.insert(to_string(diagnostic)).second) return;
    if (!part_.empty()) diagnostic.message = fmt::format("for {}, {}", part_, diagnostic.message);
    findings.push_back(kind == "invalid"
                           ? finding_of(severity, kind, diagnostic)
                           : finding_of(severity, kind, diagnostic, kRemoveUnlessShared));
  }

  bool set_aside(const Diagnostic& fault) {
    for (const Macro* macro : macros_.assigned()) {
      if (macro->where.line != fault.where.line || macro->where.file != fault.where.file) continue;
      if (reading_.set_aside.insert(to_lower(macros_.without_prefix(macro->name))).second) {
        return true;
      }
    }
    return false;
  }

  Configuration& configuration_;
  const MacroTable& macros_;
  Macro nothing_;
  std::string_view part_;
  std::set<std::string> told_;
  Reading reading_;
};

Vocabulary vocabulary_of(std::string_view text, std::span<const KnobConsumer> consumers) {
  Warnings none;
  const Reading reading = read_past_faults(Configuration::from_text(text, none), consumers);
  Vocabulary vocabulary;
  for (const auto& [key, name] : reading.looked_up) {
    if (key.find('.') != std::string::npos) continue;  // a subsystem's own form of another
    const bool of_group = key.ends_with(kProbeGroup);
    const std::size_t length = key.size() - (of_group ? kProbeGroup.size() : 0);
    (of_group ? vocabulary.group_prefixes : vocabulary.knobs)
        .emplace(key.substr(0, length), name.substr(0, length));
  }
  return vocabulary;
}

}  // namespace

bool Reading::is_set_aside(std::string_view knob) const {
  return set_aside.contains(to_lower(knob));
}

Reading read_past_faults(Configuration configuration, std::span<const KnobConsumer> consumers) {
  return WatchedReading(configuration).read(consumers);
}

Vocabulary learn_vocabulary(std::span<const KnobConsumer> consumers) {
  std::string text = fmt::format("GROUP_NAMES = {}\n", kProbeGroup);
  // Some knobs of a group are read only once another is set.
  for (const auto& entry : vocabulary_of(text, consumers).group_prefixes) {
    text += fmt::format("{}{} = 1\n", entry.second, kProbeGroup);
  }
  return vocabulary_of(text, consumers);
}

}  // namespace parley::config
