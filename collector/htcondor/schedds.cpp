#include "collector/htcondor/schedds.h"

#include <algorithm>

namespace parley::htcondor {
namespace {

using Outcome = ScheddReport::Outcome;

// The jobs of an older answer may well have left the queue.
constexpr std::chrono::minutes kShelfLife(5);

template <typename Talk>
void report_on(ScheddReport& report, const Talk& talk) {
  const auto began = std::chrono::steady_clock::now();
  try {
    talk();
  } catch (const std::exception& error) {
    report.outcome = Outcome::failed;
    report.fault = error.what();
  }
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

}  // namespace

Schedds::Schedds(wire::Client& client, const Settings& settings, std::stop_token stop)
    : client_(client), settings_(settings), stop_(std::move(stop)) {}

Schedds::Errand Schedds::run_delivery(const Question& answered, const Deliveries& deliveries,
                                      const std::stop_token& stop) const {
  Conversation conversation(client_, settings_, answered.contact, answered.significant_attributes,
                            stop);
  ScheddReport report{answered.contact.name};
  report_on(report, [&] { conversation.deliver(deliveries); });
  return {std::move(report), conversation.has_connected(), Clock::now()};
}

Schedds::Reply Schedds::run_question(Question question, const std::stop_token& stop) const {
  Conversation conversation(client_, settings_, question.contact, question.significant_attributes,
                            stop);
  Answer answer{{question.contact.name}};
  report_on(answer.report, [&] { answer.requests = conversation.read_requests(answer.warnings); });
  for (const Request& request : answer.requests) answer.report.jobs += request.count;
  return {std::move(question), std::move(answer), Clock::now()};
}

// The caller holds the lock, which the link's last worker no longer needs.
void Schedds::start(Link& link, Deliveries deliveries, bool asks) {
  const bool delivers = !deliveries.empty();
  link.worker = std::jthread([this, &link, answered = link.answered, question = link.latest, asks,
                              deliveries = std::move(deliveries)](const std::stop_token& stop) {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!deliveries.empty()) {
      Errand errand = run_delivery(answered, deliveries, stop);
      lock.lock();
      link.delivery = std::move(errand);
    }
    if (asks) {
      if (lock) lock.unlock();
      Reply reply = run_question(question, stop);
      lock.lock();
      link.slow =
          std::chrono::duration<double>(reply.answer.report.seconds) > settings_.schedd_patience;
      link.reply = std::move(reply);
    }
    link.busy = false;
    finished_.notify_all();
  });
  link.busy = true;
  link.called_address = (delivers ? link.answered : link.latest).contact.address;
  link.reply.reset();
  if (delivers) link.delivery = Errand{{link.answered.contact.name, Outcome::late}};
}

void Schedds::await(std::unique_lock<std::mutex>& lock, std::span<Link* const> links) {
  const auto all_done = [&] { return std::ranges::none_of(links, &Link::busy); };
  // With no later cycle, giving up helps only another schedd that has requests to be served. So a
  // delivery is always waited for.
  const auto another_waits = [&] {
    return std::ranges::any_of(links, [](const Link* link) {
      return link->reply && !link->reply->answer.requests.empty();
    });
  };
  if (settings_.once) finished_.wait(lock, stop_, [&] { return all_done() || another_waits(); });
  finished_.wait_for(lock, stop_, settings_.schedd_patience, all_done);
  if (stop_.stop_requested()) throw Error("the cycle was stopped");
}

// A schedd that is quick can as well be asked afresh.
bool Schedds::has_early_answer(const Link& link) {
  if (!link.slow || !link.reply) return false;
  const auto& [question, answer, time] = *link.reply;
  return answer.report.outcome == Outcome::done && Clock::now() - time < kShelfLife &&
         question.contact.address == link.latest.contact.address &&
         question.significant_attributes == link.latest.significant_attributes;
}

std::vector<Schedds::Answer> Schedds::ask(std::vector<Contact> contacts,
                                          const std::string& significant_attributes) {
  std::unique_lock lock(mutex_);
  std::erase_if(links_, [&](const auto& entry) {
    return !entry.second.busy && !entry.second.delivery &&
           !std::ranges::binary_search(contacts, entry.first, {}, &Contact::name);
  });

  std::vector<Link*> asked;
  std::vector<Link*> awaited;
  for (Contact& contact : contacts) {
    Link& link = links_[contact.name];
    asked.push_back(&link);
    const bool has_moved = link.called_address != contact.address;
    link.latest = {std::move(contact), significant_attributes};
    if (link.busy && has_moved) link.worker.request_stop();
    if (link.busy || link.delivery || has_early_answer(link)) continue;

    if (has_moved || !link.slow) awaited.push_back(&link);
    start(link, {}, true);
  }
  const bool delays_nobody = awaited.empty() && std::ranges::none_of(asked, [](Link* link) {
                               return link->reply.has_value();
                             });
  await(lock, delays_nobody ? asked : awaited);

  std::vector<Answer> answers;
  for (Link* link : asked) {
    if (link->reply && !link->delivery) {
      link->answered = std::move(link->reply->question);
      answers.push_back(std::move(link->reply->answer));
      link->reply.reset();
    } else {
      answers.push_back({{link->latest.contact.name, Outcome::late}});
    }
  }
  return answers;
}

std::vector<ScheddReport> Schedds::deliver(std::map<std::string, Deliveries> deliveries) {
  std::unique_lock lock(mutex_);
  std::vector<Link*> called;
  std::vector<Link*> awaited;
  for (auto& entry : deliveries) {
    Link& link = links_.at(entry.first);
    called.push_back(&link);
    const bool asks_ahead = link.slow && !settings_.once;
    if (!asks_ahead) awaited.push_back(&link);
    start(link, std::move(entry.second), asks_ahead);
  }
  await(lock, awaited);

  std::vector<ScheddReport> reports(called.size());
  std::ranges::transform(called, reports.begin(),
                         [](const Link* link) { return link->delivery.value().report; });
  return reports;
}

std::vector<Schedds::Receipt> Schedds::take_receipts() {
  const std::lock_guard lock(mutex_);
  std::vector<Receipt> receipts;
  for (auto& [name, link] : links_) {
    if (!link.delivery || link.delivery->report.outcome == Outcome::late) continue;
    const auto age = Clock::now() - link.delivery->ended;
    receipts.push_back({name, link.delivery->connected,
                        std::chrono::duration_cast<std::chrono::seconds>(age).count()});
    link.delivery.reset();
  }
  return receipts;
}

}  // namespace parley::htcondor
