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

constexpr std::size_t kShortSubject = 256;
constexpr std::size_t kEasyTriesAtEachStart = 50;  // and one for each byte of the pattern
constexpr std::size_t kMostSearchWork = 100'000'000;
constexpr std::size_t kWorkOfAPatternItem = 8;
constexpr std::uint32_t kMatchHeapKiB = 16 * 1024;
constexpr std::uint32_t kKeptGroups = 10;

// PCRE2 refuses a null pointer even for no text.
PCRE2_SPTR code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::uint32_t compile_options(std::string_view letters) {
  std::uint32_t options = PCRE2_NEVER_BACKSLASH_C;  // After (*UTF), its effect is undefined.
  for (const char letter : letters) {
    if (letter == 'i') options |= PCRE2_CASELESS;
    if (letter == 'm') options |= PCRE2_MULTILINE;
    if (letter == 's') options |= PCRE2_DOTALL;
    if (letter == 'x') options |= PCRE2_EXTENDED;
  }
  return options;
}

pcre2_code* compile_code(std::string_view text, std::uint32_t options) {
  int fault = 0;
  PCRE2_SIZE fault_offset = 0;
  return pcre2_compile(code_units(text), text.size(), options, &fault, &fault_offset, nullptr);
}

std::size_t bytes_of(const pcre2_code* code) {
  std::size_t bytes = 0;
  pcre2_pattern_info(code, PCRE2_INFO_SIZE, &bytes);
  return bytes;
}

}  // namespace

// PCRE2's own limit starts anew at each place in the subject, and leaves out the bytes that a
// repeat passes over. So a search that may be long is measured, before each item of the pattern.
struct SearchMeter {
  static int before_item(pcre2_callout_block* block, void* meter) {
    auto& [position, work] = *static_cast<SearchMeter*>(meter);
    const std::size_t next = block->current_position;
    work += kWorkOfAPatternItem + std::max(position, next) - std::min(position, next);
    position = next;
    return work > kMostSearchWork ? PCRE2_ERROR_CALLOUT : 0;
  }

  std::size_t position = 0;
  std::size_t work = 0;
};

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
  Pattern(std::string_view source, std::uint32_t options)
      : text(source),
        code(compile_code(text, options)),
        metered_code(compile_code(text, options | PCRE2_AUTO_CALLOUT)) {
    pcre2_pattern_info(code.get(), PCRE2_INFO_ALLOPTIONS, &options);
    is_utf = (options & PCRE2_UTF) != 0;
  }

  std::string text;
  PcrePointer<pcre2_code, pcre2_code_free> code;
  PcrePointer<pcre2_code, pcre2_code_free> metered_code;  // null if that would be too large
  bool is_utf = false;
};

struct Patterns::State {
  boost::unordered_flat_map<PatternKey, std::shared_ptr<const Pattern>, PatternKeyHash> cache;
  std::size_t cached_bytes = 0;

  PcrePointer<pcre2_match_context, pcre2_match_context_free> limits{
      pcre2_match_context_create(nullptr)};
  PcrePointer<pcre2_match_data, pcre2_match_data_free> groups{
      pcre2_match_data_create(kKeptGroups, nullptr)};
  SearchMeter meter;
  std::string_view subject;
  std::size_t group_count = 0;
};

Patterns::Patterns() : state_(std::make_unique<State>()) {
  if (!state_->limits || !state_->groups) throw std::bad_alloc();
  pcre2_set_heap_limit(state_->limits.get(), kMatchHeapKiB);
  pcre2_set_callout(state_->limits.get(), SearchMeter::before_item, &state_->meter);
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
    state_->cached_bytes += sizeof(Pattern) + text.size() + bytes_of(pattern->code.get()) +
                            bytes_of(pattern->metered_code.get());
  }
  return cached->second->code ? cached->second : nullptr;
}

Patterns::Outcome Patterns::match(const Pattern& pattern, std::string_view subject, Start start) {
  const auto run = [&](const pcre2_code* code, std::size_t tries_at_each_start) {
    pcre2_set_match_limit(state_->limits.get(), static_cast<std::uint32_t>(tries_at_each_start));
    return pcre2_match(code, code_units(subject), subject.size(), start.offset,
                       start.after_empty_match ? PCRE2_NOTEMPTY_ATSTART : 0, state_->groups.get(),
                       state_->limits.get());
  };
  const std::size_t rest = subject.size() - start.offset;
  // In UTF mode, each search first checks all the rest of the subject.
  state_->meter = {start.offset, pattern.is_utf ? rest : 0};
  int result = PCRE2_ERROR_MATCHLIMIT;
  if (subject.size() <= kShortSubject) {
    const std::size_t tries = kEasyTriesAtEachStart + pattern.text.size();
    state_->meter.work += (rest + 1) * tries;
    result = run(pattern.code.get(), tries);
  }
  if (result == PCRE2_ERROR_MATCHLIMIT && pattern.metered_code) {
    result = run(pattern.metered_code.get(), kMostSearchWork);
  }
  if (result == PCRE2_ERROR_NOMATCH) return {false, state_->meter.work};
  if (result < 0) return {std::nullopt, state_->meter.work};
  // A group that is called from a lookaround can still use \K, and so start the match anywhere.
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(state_->groups.get());
  if (bounds[0] < start.offset || bounds[0] > bounds[1]) return {std::nullopt, state_->meter.work};
  state_->subject = subject;
  state_->group_count = result == 0 ? kKeptGroups : static_cast<std::size_t>(result);
  return {true, state_->meter.work};
}

std::optional<std::string_view> Patterns::group(std::size_t number) const {
  if (number >= state_->group_count) return std::nullopt;
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(state_->groups.get()) + 2 * number;
  if (bounds[0] == PCRE2_UNSET) return "";
  return state_->subject.substr(bounds[0], bounds[1] - bounds[0]);
}

}  // namespace parley::classad
