#include "collector/usage_protocol.h"

#include <array>

#include "classad/support/error.h"
#include "collector/fields.h"

namespace parley::protocol {
namespace {

using accountant::UsageAccount;
using accountant::UsageFigures;
using accountant::UsageSeries;
using accountant::UsageStep;

struct SeriesFigure {
  double UsageFigures::*member;
  std::string_view total;  // in weighted seconds
  std::string_view mean;   // in weight
};

constexpr std::array kSeriesFigures{
    SeriesFigure{&UsageFigures::delivered, "delivered_seconds", "usage"},
    SeriesFigure{&UsageFigures::promised, "promised_seconds", "quota"},
    SeriesFigure{&UsageFigures::due, "due_seconds", "due"},
    SeriesFigure{&UsageFigures::waiting, "waiting_seconds", "demand"}};

void for_each_series_field(auto& series, const auto& visit) {
  visit("since", series.since);
  visit("until", series.until);
  visit("exact_since", series.exact_since);
  visit("exact_until", series.exact_until);
  visit("recorded_since", series.recorded_since);
  visit("recorded_until", series.recorded_until);
  visit("undated_seconds", series.undated_seconds);
  visit("rolled_up_until", series.rolled_up_until);
}

void for_each_step_field(auto& step, const auto& visit) {
  visit("since", step.since);
  visit("until", step.until);
  visit("recorded_seconds", step.recorded_seconds);
  visit("estimated_seconds", step.estimated_seconds);
}

void write_usage_account(Json& json, const UsageAccount& account,
                         std::span<const UsageStep> steps) {
  write_text(json.begin_object().key("name"), account.name);
  write_text(json.key("parent"), account.parent);
  for (const SeriesFigure& figure : kSeriesFigures) {
    json.key(figure.total).begin_array();
    for (const UsageFigures& figures : account.steps) json.value(figures.*figure.member);
    json.end_array().key(figure.mean).begin_array();
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const auto seconds = static_cast<double>(steps[i].recorded_seconds);
      const double total = account.steps[i].*figure.member;
      json.value(seconds > 0 ? std::optional(total / seconds) : std::nullopt);
    }
    json.end_array();
  }
  json.end_object();
}

UsageAccount read_usage_account(const Fields& fields, std::size_t steps) {
  UsageAccount account{.steps = std::vector<UsageFigures>(steps)};
  fields.read("name", account.name);
  fields.read("parent", account.parent);
  for (const SeriesFigure& figure : kSeriesFigures) {
    std::vector<double> totals;
    fields.read(figure.total, totals);
    if (totals.size() != steps) throw Error("an account must have one figure for each step");
    for (std::size_t i = 0; i < steps; ++i) account.steps[i].*figure.member = totals[i];
  }
  return account;
}

}  // namespace

std::string encode(const UsageSeries& series) {
  Json json;
  const auto write = [&json](std::string_view name, auto value) { json.field(name, value); };
  json.begin_object();
  for_each_series_field(series, write);
  json.key("steps").begin_array();
  for (const UsageStep& step : series.steps) {
    json.begin_object();
    for_each_step_field(step, write);
    json.end_object();
  }
  json.end_array().key("accounts").begin_array();
  for (const UsageAccount& one : series.accounts) write_usage_account(json, one, series.steps);
  return json.end_array().end_object().text();
}

UsageSeries decode_usage_series(std::string_view json) {
  const Fields fields = Fields::parse(json);
  fields.require({"steps", "accounts"});
  UsageSeries series;
  for_each_series_field(series, [&](auto name, auto& member) { fields.read(name, member); });
  for (const Fields& step : fields.objects("steps")) {
    for_each_step_field(series.steps.emplace_back(),
                        [&](auto name, auto& member) { step.read(name, member); });
  }
  for (const Fields& account : fields.objects("accounts")) {
    series.accounts.push_back(read_usage_account(account, series.steps.size()));
  }
  return series;
}

}  // namespace parley::protocol
