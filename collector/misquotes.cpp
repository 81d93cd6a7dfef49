#include "collector/misquotes.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "classad/support/unicode.h"
#include "classad/unparse.h"
#include "negotiator/pool/attributes.h"

namespace parley::collector {
namespace {

std::optional<std::string_view> misquote_in(const classad::Ad& ad, const TypedAttribute& typed) {
  const classad::Expr* expr = ad.find(typed.name);
  return expr != nullptr ? config::quoting_slip(*expr, typed.wanted, ad) : std::nullopt;
}

}  // namespace

TypedAttributes typed_slot_attributes() {
  using enum config::Wanted;
  const negotiator::Attributes& names = negotiator::attr();
  static const auto attributes = std::to_array<TypedAttribute>({
      {names.requirements, expression},
      {classad::Name("Start"), expression},
      {names.rank, expression},
      {names.cpus, number},
      {names.memory, number},
      {names.disk, number},
      {names.gpus, number},
      {names.current_rank, number},
      {names.max_job_retirement_time, number},
      {names.retirement_time_remaining, number},
      {names.partitionable_slot, truth},
      {names.dynamic_slot, truth},
      {names.machine, text},
      {names.state, text},
      {names.remote_user, text},
      {names.accounting_group, text},
      {names.concurrency_limits, text},
  });
  return attributes;
}

// A cycle itself warns of the other requests, the owner and the status.
TypedAttributes typed_job_attributes() {
  using enum config::Wanted;
  const negotiator::Attributes& names = negotiator::attr();
  static const auto attributes = std::to_array<TypedAttribute>({
      {names.requirements, expression},
      {names.rank, expression},
      {names.request_gpus, number},
      {names.job_prio, number},
      {names.q_date, number},
      {names.max_runtime, number},
      {names.nice_user, truth},
      {names.accounting_group, text},
      {names.concurrency_limits, text},
      {names.priority_class, text},
      {names.reservation, text},
  });
  return attributes;
}

bool has_misquote(const classad::Ad& ad, TypedAttributes attributes) {
  return std::ranges::any_of(
      attributes, [&](const TypedAttribute& typed) { return misquote_in(ad, typed).has_value(); });
}

void Misquotes::add(const classad::Ad& ad, TypedAttributes attributes, const Location& where) {
  constexpr std::size_t kWidestValue = 60;
  for (const TypedAttribute& typed : attributes) {
    const std::optional<std::string_view> slip = misquote_in(ad, typed);
    if (!slip) continue;
    Tally& tally = by_name_[typed.name.text()];
    if (++tally.ads > 1) continue;
    const std::string value = shortened(classad::unparse(*ad.find(typed.name)), kWidestValue);
    tally.first = {where, fmt::format("{} = {} {}", typed.name.text(), value, *slip)};
    if (typed.wanted == config::Wanted::expression) {
      tally.first.message += R"(, or in JSON write "/Expr(...)/")";
    }
  }
}

void Misquotes::report(Warnings& warnings) const {
  for (const auto& [name, tally] : by_name_) {
    warnings.push_back(tally.first);
    if (tally.ads > 1) warnings.back().message += fmt::format(" (in {} ads)", tally.ads);
  }
}

}  // namespace parley::collector
