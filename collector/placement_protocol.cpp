#include "collector/placement_protocol.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"

namespace parley::protocol {
namespace {

using classad::Value;

constexpr std::size_t kLongestTaint = 512;

classad::Ad taint_record(std::string_view key, std::string_view value, std::string_view effect) {
  classad::Ad record;
  record.set(classad::Name("Key"), classad::Expr(Value::string(key)));
  if (!value.empty()) record.set(classad::Name("Value"), classad::Expr(Value::string(value)));
  record.set(classad::Name("Effect"), classad::Expr(Value::string(effect)));
  return record;
}

classad::Attribute taint_list(std::vector<Value> records) {
  return {classad::Name("Taints"), classad::Expr(Value::list(std::move(records)))};
}

void write_imbalance(Json& json, const negotiator::Imbalance& imbalance) {
  json.begin_object().field("job", imbalance.job).field("schedd", imbalance.schedd);
  json.field("key", imbalance.key).field("max_skew", imbalance.max_skew);
  json.field("mended", imbalance.mended).key("domains").begin_array();
  for (const auto& [name, before, after] : imbalance.domains) {
    json.begin_object().field("name", name).field("before", before).field("after", after);
    json.end_object();
  }
  json.end_array().end_object();
}

}  // namespace

negotiator::Taint parse_taint(std::string_view text) {
  const std::string_view shown = text.substr(0, kLongestTaint);
  const std::size_t colon = text.rfind(':');
  const auto is_odd = [](unsigned char c) { return c < ' ' || c == 0x7f || c == ','; };
  if (colon == std::string_view::npos || shown != text || std::ranges::any_of(text, is_odd)) {
    throw Error(fmt::format(
        "\"{}\" is no taint; write one as in repair:NoExecute or gpu=a100:NoSchedule", shown));
  }
  const std::string_view pair = text.substr(0, colon);
  const std::size_t equals = pair.find('=');
  const std::string_view value = equals == std::string_view::npos ? "" : pair.substr(equals + 1);
  const Value record = Value::ad(
      taint_record(trim(pair.substr(0, equals)), trim(value), trim(text.substr(colon + 1))));
  try {
    classad::Evaluator evaluator(0);
    return negotiator::read_taints(classad::Ad({taint_list({record})}), evaluator).front();
  } catch (const Error& error) {
    throw Error(fmt::format("\"{}\" is no taint: {}", text, error.diagnostic().message));
  }
}

classad::Attribute taints_attribute(std::span<const negotiator::Taint> taints) {
  std::vector<Value> records;
  records.reserve(taints.size());
  for (const negotiator::Taint& taint : taints) {
    classad::Ad record = taint_record(taint.key, taint.value, to_string(taint.effect));
    if (taint.since)
      record.set(classad::Name("Since"), classad::Expr(Value::integer(*taint.since)));
    records.push_back(Value::ad(std::move(record)));
  }
  return taint_list(std::move(records));
}

std::vector<std::string> taint_texts(std::span<const negotiator::Taint> taints) {
  std::vector<std::string> texts;
  texts.reserve(taints.size());
  for (const negotiator::Taint& taint : taints) texts.push_back(to_string(taint));
  return texts;
}

void write_dismissals(Json& json, std::span<const negotiator::Dismissal> dismissals) {
  json.key("dismissals").begin_array();
  for (const negotiator::Dismissal& one : dismissals) {
    json.begin_object().field("job", one.job).field("schedd", one.schedd);
    json.field("slot", one.slot).field("cause", one.cause).end_object();
  }
  json.end_array();
}

std::string encode(const negotiator::Rebalancing& rebalancing, bool dry_run) {
  Json json;
  json.begin_object().field("dry_run", dry_run);
  write_dismissals(json, rebalancing.dismissals);
  json.key("imbalances").begin_array();
  for (const negotiator::Imbalance& one : rebalancing.imbalances) write_imbalance(json, one);
  return json.end_array().end_object().text();
}

}  // namespace parley::protocol
