#include "collector/plan_requests.h"

#include <cmath>

#include <fmt/core.h>

#include "classad/support/slips.h"
#include "config/quantities.h"

namespace parley::protocol {
namespace {

using reservations::Definition;
using reservations::Stage;

using ParseQuantity = std::optional<std::int64_t> (*)(std::string_view);

// A number, or with `parse` also a string with units. Empty if it is absent or null.
std::optional<double> quantity_in(const Fields& fields, std::string_view key,
                                  std::string_view wanted, ParseQuantity parse = nullptr) {
  constexpr double kLargest = 1e15;
  const classad::Expr* given = fields.ad().find(classad::Name(key));
  if (given == nullptr || *given == classad::Expr()) return std::nullopt;
  const classad::Value value = given->literal() != nullptr ? *given->literal() : classad::Value();
  std::optional<double> number = value.is(classad::Type::boolean) ? std::nullopt : value.number();
  if (parse != nullptr && value.is(classad::Type::string)) {
    if (const auto parsed = parse(value.as_string())) number = static_cast<double>(*parsed);
  }
  if (!number || !(*number >= 0 && *number <= kLargest)) {
    if (const auto slip = comma_slip_in(value.is(classad::Type::string) ? value.as_string() : "")) {
      throw Error(fmt::format("\"{}\" must be {}; {}", key, wanted, *slip));
    }
    const bool quoted = parse == nullptr && value.is(classad::Type::string);
    throw Error(fmt::format("\"{}\" must be {}, from 0 to {:.0e}{}", key, wanted, kLargest,
                            quoted ? ", with no quotes" : ""));
  }
  return number;
}

std::int64_t whole_in(const Fields& fields, std::string_view key, std::int64_t usual,
                      ParseQuantity parse = nullptr) {
  const std::optional<double> number = quantity_in(fields, key, "a whole number", parse);
  if (number && *number != std::floor(*number)) {
    throw Error(fmt::format("\"{}\" must be a whole number, not {}", key, *number));
  }
  return number ? static_cast<std::int64_t>(*number) : usual;
}

template <config::SizeUnit Unit>
std::optional<std::int64_t> size_in(std::string_view text) {
  return config::parse_size(text, Unit);
}

template <typename Choice>
std::optional<Choice> choice_in(const Fields& fields, std::string_view key,
                                Choice (*named)(std::string_view)) {
  std::optional<std::string> word;
  fields.read(key, word);
  try {
    return word ? std::optional(named(*word)) : std::nullopt;
  } catch (const Error& error) {
    throw Error(fmt::format("\"{}\": {}", key, error.diagnostic().message));
  }
}

Stage read_stage(const Fields& fields) {
  using enum config::SizeUnit;
  fields.allow_only({"count", "gang", "duration", "cpus", "memory", "disk", "gpus"});
  fields.require({"duration"});
  const auto duration = quantity_in(fields, "duration", "seconds, or a string such as \"2h\"",
                                    config::parse_duration);
  return {whole_in(fields, "count", 1), whole_in(fields, "gang", 1),
          static_cast<std::int64_t>(std::ceil(*duration)),
          reservations::Resources::at_least(
              {quantity_in(fields, "cpus", "a number").value_or(1),
               quantity_in(fields, "memory", "MB, or a string such as \"4G\"", size_in<megabytes>)
                   .value_or(0),
               quantity_in(fields, "disk", "KB, or a string such as \"4G\"", size_in<kilobytes>)
                   .value_or(0),
               quantity_in(fields, "gpus", "a number").value_or(0)})};
}

}  // namespace

Definition read_definition(const Fields& fields) {
  fields.allow_only({"name", "arrival", "deadline", "period", "mode", "agent", "direction",
                     "requirements", "stages"});
  fields.require({"deadline", "stages"});
  Definition definition{
      .deadline = static_cast<std::int64_t>(*quantity_in(fields, "deadline", "Unix seconds")),
      .period = whole_in(fields, "period", 0, config::parse_duration),
      .mode = choice_in(fields, "mode", reservations::mode_named).value_or(reservations::Mode::all),
      .agent = choice_in(fields, "agent", config::agent_named),
      .direction = choice_in(fields, "direction", config::direction_named)};
  if (const auto arrival = quantity_in(fields, "arrival", "Unix seconds")) {
    definition.arrival = static_cast<std::int64_t>(std::ceil(*arrival));
  }
  fields.read("name", definition.name);
  fields.read("requirements", definition.requirements);
  for (const Fields& stage : fields.objects("stages")) {
    try {
      definition.stages.push_back(read_stage(stage));
    } catch (const Error& error) {
      throw Error(
          fmt::format("stage {}: {}", definition.stages.size() + 1, error.diagnostic().message));
    }
  }
  return definition;
}

void write_definition(Json& json, const Definition& definition) {
  json.begin_object();
  if (!definition.name.empty()) write_text(json.key("name"), definition.name);
  if (definition.arrival) json.field("arrival", definition.arrival);
  json.field("deadline", definition.deadline).field("period", definition.period);
  json.field("mode", to_string(definition.mode));
  if (definition.agent) json.field("agent", to_string(*definition.agent));
  if (definition.direction) json.field("direction", to_string(*definition.direction));
  if (!definition.requirements.empty())
    write_text(json.key("requirements"), definition.requirements);
  json.key("stages").begin_array();
  for (const Stage& stage : definition.stages) {
    json.begin_object().field("count", stage.count).field("gang", stage.gang);
    write_resources(json.field("duration", stage.duration), stage.container).end_object();
  }
  json.end_array().end_object();
}

Json& write_resources(Json& json, const reservations::Resources& resources) {
  for (const reservations::Resource resource : reservations::kResources) {
    json.field(name_of(resource), resources.amount(resource));
  }
  return json;
}

std::string encode(const BookingRequest& booking) {
  Json json;
  write_text(json.begin_object().key("id"), booking.request.id);
  write_text(json.key("group"), booking.request.group);
  write_text(json.key("user"), booking.user);
  write_definition(json.key("definition"), booking.request.definition);
  return json.end_object().text();
}

BookingRequest decode_booking_request(std::string_view json) {
  const Fields fields = Fields::parse(json);
  fields.allow_only({"id", "group", "user", "definition"});
  fields.require({"definition"});
  BookingRequest booking;
  fields.read("id", booking.request.id);
  fields.read("group", booking.request.group);
  fields.read("user", booking.user);
  booking.request.definition =
      read_definition(Fields(*fields.ad().find(classad::Name("definition")), "\"definition\""));
  return booking;
}

}  // namespace parley::protocol
