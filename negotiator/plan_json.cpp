#include "negotiator/plan_json.h"

namespace parley::negotiator {

void write_objections(Json& json, std::span<const Objection> objections) {
  json.key("objections").begin_array();
  for (const Objection& objection : objections) {
    json.begin_object().field("rule", objection.rule).field("text", objection.text);
    json.field("machines", objection.machines).end_object();
  }
  json.end_array();
}

}  // namespace parley::negotiator
