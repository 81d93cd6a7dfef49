#include "collector/live/inquiry.h"
#include "collector/server/routes.h"

namespace parley::server {
namespace {

negotiator::why::Question question_in(const Call& call) {
  negotiator::why::Question question{.cluster = call.integer("cluster"),
                                     .proc = call.integer("proc"),
                                     .group = call.parameter("group"),
                                     .machine = call.parameter("machine")};
  const bool names_other = !question.group.empty() || !question.machine.empty();
  if (question.cluster.has_value() == names_other || (question.proc && !question.cluster)) {
    throw Error("ask about a job, with \"cluster\" and \"proc\"; or a \"group\" or \"machine\"");
  }
  return question;
}

void recall_finished_job(live::Inquiry& inquiry, const std::string& ledger) {
  accountant::LedgerReader(ledger).for_each_finished({}, [&](const accountant::FinishedJob& job) {
    if (inquiry.is_about(job)) inquiry.add(job);
    return inquiry.lacks_job();
  });
}

}  // namespace

void Routes::explain(const Call& call) {
  const auto prepare = [this, question = question_in(call)] {
    const auto inquiry = std::make_shared<live::Inquiry>(pool_, cycles_.reasons(), question);
    return [inquiry, ledger = ledger_] {
      if (inquiry->lacks_job()) recall_finished_job(*inquiry, ledger);
      return std::move(*inquiry).answer();
    };
  };
  cycles_.when_explained([this, prepare, reply = call.reply] { answer_aside(prepare, reply); });
}

}  // namespace parley::server
