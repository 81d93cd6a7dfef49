#include "config/macro/table.h"

#include <optional>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "config/macro/limits.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

struct SelfReference {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view name;
  std::string_view fallback;
};

// The next "$(NAME)" or "$(NAME:fallback)" for either spelling of the name.
std::optional<SelfReference> find_self_reference(std::string_view text, std::size_t from,
                                                 std::string_view name, std::string_view alias) {
  while (const std::optional<Opening> opening = find_opening(text, from)) {
    from = opening->body;
    while (from < text.size() && is_name_character(text[from])) ++from;
    const std::string_view found = text.substr(opening->body, from - opening->body);
    if (!opening->function.empty() || from == text.size()) continue;
    if (!equal_ignoring_case(found, name) && !equal_ignoring_case(found, alias)) continue;
    if (text[from] == ')') return SelfReference{opening->dollar, from + 1, found};
    if (text[from] != ':') continue;
    const std::size_t close = find_unnested(text, from, ")");
    if (close == std::string_view::npos) break;
    return SelfReference{opening->dollar, close + 1, found,
                         text.substr(from + 1, close - from - 1)};
  }
  return std::nullopt;
}

void check_value_size(std::string_view name, std::size_t bytes, const Location& where) {
  if (bytes <= kMostValueBytes) return;
  throw Error(
      where, fmt::format("{} is longer than {} MB; shorten it", name, kMostValueBytes / kMegabyte));
}

const Macro* find_in(const std::map<std::string, Macro>& macros, const std::string& key) {
  const auto found = macros.find(key);
  return found == macros.end() ? nullptr : &found->second;
}

}  // namespace

MacroTable::MacroTable(std::string_view subsystem)
    : prefix_(subsystem.empty() ? "" : to_lower(subsystem) + ".") {}

void MacroTable::set_default(std::string_view name, std::string_view text) {
  defaults_[to_lower(name)] = {std::string(name), std::string(text)};
}

void MacroTable::assign(std::string_view name, std::string_view text, const Location& where) {
  if (extend_in_place(name, text, where)) return;
  std::string resolved = resolve_self_references(name, text, where);
  assigned_[to_lower(name)] = {std::string(name), std::move(resolved), where};
}

void MacroTable::assign_and_remember(std::string_view name, std::string_view text,
                                     const Location& where) {
  const std::string key = to_lower(name);
  const Macro* earlier = find_in(assigned_, key);
  if (earlier != nullptr && earlier->is_written && earlier->text != text &&
      !find_self_reference(text, 0, name, without_prefix(name))) {
    replaced_[key] = *earlier;
  }
  assign(name, text, where);
  assigned_[key].is_written = true;
}

const Macro* MacroTable::replaced(std::string_view name) const {
  return find_in(replaced_, to_lower(name));
}

// "X = $(X) more" is how long lists are built, so it must not copy the list each time.
bool MacroTable::extend_in_place(std::string_view name, std::string_view text,
                                 const Location& where) {
  const std::string_view alias = without_prefix(name);
  const std::optional<SelfReference> first = find_self_reference(text, 0, name, alias);
  if (!first || first->begin != 0 || find_self_reference(text, first->end, name, alias)) {
    return false;
  }
  const auto own = assigned_.find(to_lower(name));
  if (own == assigned_.end() || own->second.text.empty() || find(first->name) != &own->second) {
    return false;
  }
  Macro& macro = own->second;
  check_value_size(name, macro.text.size() + text.size() - first->end, where);
  macro.name = name;
  macro.text += text.substr(first->end);
  macro.where = where;
  return true;
}

std::string MacroTable::resolve_self_references(std::string_view name, std::string_view text,
                                                const Location& where) {
  std::string resolved;
  std::size_t done = 0;
  while (const auto reference = find_self_reference(text, done, name, without_prefix(name))) {
    const Macro* earlier = find(reference->name);
    resolved += text.substr(done, reference->begin - done);
    resolved += earlier != nullptr && !earlier->text.empty() ? earlier->text : reference->fallback;
    check_value_size(name, resolved.size(), where);
    done = reference->end;
  }
  resolved += text.substr(done);
  check_value_size(name, resolved.size(), where);
  if ((bytes_copied_ += resolved.size()) > kMostWork) {
    throw Error(where, fmt::format("self-references have copied over {0} MB; to build a long list, "
                                   "add at its end: {1} = $({1}) item",
                                   kMostWork / kMegabyte, name));
  }
  return resolved;
}

const Macro* MacroTable::find(std::string_view name) const {
  if (const Macro* macro = overlay_ ? overlay_(name) : nullptr) return macro;
  const std::string key = to_lower(name);
  if (const Macro* macro = find_in(assigned_, prefix_ + key)) return macro;
  if (const Macro* macro = find_in(assigned_, key)) return macro;
  return find_default(name);
}

const Macro* MacroTable::find_default(std::string_view name) const {
  return find_in(defaults_, to_lower(name));
}

std::vector<const Macro*> MacroTable::assigned() const {
  std::vector<const Macro*> macros;
  macros.reserve(assigned_.size());
  for (const auto& entry : assigned_) macros.push_back(&entry.second);
  return macros;
}

std::string_view MacroTable::without_prefix(std::string_view name) const {
  return starts_with_ignoring_case(name, prefix_) ? name.substr(prefix_.size()) : name;
}

}  // namespace parley::config
