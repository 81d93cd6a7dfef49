#include "collector/server/routes.h"

namespace parley::server {
namespace {

negotiator::why::Question question_in(const Call& call) {
  negotiator::why::Question question{.schedd = call.parameter("schedd"),
                                     .cluster = call.integer("cluster"),
                                     .proc = call.integer("proc"),
                                     .group = call.parameter("group"),
                                     .machine = call.parameter("machine")};
  const bool names_other = !question.group.empty() || !question.machine.empty();
  if (question.cluster.has_value() == names_other || (question.proc && !question.cluster)) {
    throw Error("ask about a job, with \"cluster\" and \"proc\"; or a \"group\" or \"machine\"");
  }
  return question;
}

}  // namespace

void Routes::explain(const Call& call) {
  const auto prepare = [this, question = question_in(call)] { return pool_.inquire(question); };
  pool_.when_explained([this, prepare, reply = call.reply] { answer_aside(prepare, reply); });
}

}  // namespace parley::server
