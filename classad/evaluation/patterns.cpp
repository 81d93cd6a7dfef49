#include "classad/evaluation/patterns.h"

#include <algorithm>
#include <new>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace parley::classad {
namespace {

constexpr std::size_t kMostPatternBytes = std::size_t{8} << 20;

constexpr std::size_t kBriefMatchSteps = 2000;
constexpr std::size_t kFullMatchSteps = 1'000'000;
constexpr std::size_t kStepsOverAllStarts = 200'000'000;
constexpr std::uint32_t kMatchHeapKiB = 16 * 1024;
constexpr std::uint32_t kKeptGroups = 10;

// PCRE2 refuses a null pointer even for no text.
PCRE2_SPTR code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::uint32_t compile_options(std::string_view letters) {
  std::uint32_t options = 0;
  for (const char letter : letters) {
    if (letter == 'i') options |= PCRE2_CASELESS;
    if (letter == 'm') options |= PCRE2_MULTILINE;
    if (letter == 's') options |= PCRE2_DOTALL;
    if (letter == 'x') options |= PCRE2_EXTENDED;
  }
  return options;
}

}  // namespace

template <typename Object, void (*release)(Object*)>
struct PcreDeleter {
  void operator()(Object* object) const { release(object); }
};
template <typename Object, void (*release)(Object*)>
using PcrePointer = std::unique_ptr<Object, PcreDeleter<Object, release>>;

using PatternKey = std::pair<std::string_view, std::uint32_t>;  // text and options
struct PatternKeyHash {
  std::size_t operator()(const PatternKey& key) const {
    return std::hash<std::string_view>()(key.first) + key.second;
  }
};

struct Pattern {
  Pattern(std::string_view source, std::uint32_t options) : text(source) {
    int fault = 0;
    PCRE2_SIZE fault_offset = 0;
    code.reset(
        pcre2_compile(code_units(text), text.size(), options, &fault, &fault_offset, nullptr));
    if (!code) return;
    pcre2_pattern_info(code.get(), PCRE2_INFO_SIZE, &bytes);
    pcre2_pattern_info(code.get(), PCRE2_INFO_ALLOPTIONS, &options);
    anchored = (options & PCRE2_ANCHORED) != 0;
  }

  std::string text;
  PcrePointer<pcre2_code, pcre2_code_free> code;
  std::size_t bytes = 0;
  bool anchored = false;
};

struct Patterns::State {
  boost::unordered_flat_map<PatternKey, std::shared_ptr<const Pattern>, PatternKeyHash> cache;
  std::size_t cached_bytes = 0;

  PcrePointer<pcre2_match_context, pcre2_match_context_free> limits{
      pcre2_match_context_create(nullptr)};
  PcrePointer<pcre2_match_data, pcre2_match_data_free> groups{
      pcre2_match_data_create(kKeptGroups, nullptr)};
  std::string_view subject;
  std::size_t group_count = 0;
};

Patterns::Patterns() : state_(std::make_unique<State>()) {
  if (!state_->limits || !state_->groups) throw std::bad_alloc();
  pcre2_set_heap_limit(state_->limits.get(), kMatchHeapKiB);
}

Patterns::~Patterns() = default;

std::shared_ptr<const Pattern> Patterns::compile(std::string_view text, std::string_view options) {
  const std::uint32_t flags = compile_options(options);
  auto cached = state_->cache.find({text, flags});
  if (cached == state_->cache.end()) {
    if (state_->cached_bytes >= kMostPatternBytes) {
      state_->cache.clear();
      state_->cached_bytes = 0;
    }
    const auto pattern = std::make_shared<const Pattern>(text, flags);
    cached = state_->cache.emplace(PatternKey(pattern->text, flags), pattern).first;
    state_->cached_bytes += sizeof(Pattern) + text.size() + pattern->bytes;
  }
  return cached->second->code ? cached->second : nullptr;
}

Patterns::Outcome Patterns::match(const Pattern& pattern, std::string_view subject, Start start,
                                  Effort effort) {
  // PCRE2 counts anew at each place where it tries a match.
  const std::size_t starts = pattern.anchored ? 1 : subject.size() + 1;
  const std::size_t steps = std::min(effort == Effort::brief ? kBriefMatchSteps : kFullMatchSteps,
                                     kStepsOverAllStarts / starts);
  pcre2_set_match_limit(state_->limits.get(), static_cast<std::uint32_t>(steps));
  const int result = pcre2_match(pattern.code.get(), code_units(subject), subject.size(),
                                 start.offset, start.after_empty_match ? PCRE2_NOTEMPTY_ATSTART : 0,
                                 state_->groups.get(), state_->limits.get());
  if (result < 0) return result == PCRE2_ERROR_NOMATCH ? Outcome::unmatched : Outcome::gave_up;
  state_->subject = subject;
  state_->group_count = result == 0 ? kKeptGroups : static_cast<std::size_t>(result);
  return Outcome::matched;
}

std::optional<std::string_view> Patterns::group(std::size_t number) const {
  if (number >= state_->group_count) return std::nullopt;
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(state_->groups.get()) + 2 * number;
  if (bounds[0] == PCRE2_UNSET) return "";
  return state_->subject.substr(bounds[0], bounds[1] - bounds[0]);
}

}  // namespace parley::classad
