#include "collector/htcondor/schedds.h"

#include <algorithm>

namespace parley::htcondor {
namespace {

using Outcome = ScheddReport::Outcome;

// The jobs of an older answer may well have left the queue.
constexpr std::chrono::minutes kShelfLife(5);

}  // namespace

Schedds::Schedds(wire::Client& client, const Settings& settings, std::stop_token stop)
    : client_(client), settings_(settings), stop_(std::move(stop)) {}

// The caller holds the lock, which the link's last worker no longer needs.
void Schedds::start(Link& link, std::function<void(Conversation&, Answer&)> talk) {
  link.busy = true;
  link.unused = false;
  link.worker =
      std::jthread([this, &link, contact = link.contact, significant = link.significant_attributes,
                    talk = std::move(talk)](std::stop_token stop) mutable {
        const Clock::time_point began = Clock::now();
        Answer answer{{contact.name}};
        Conversation conversation(client_, settings_, std::move(contact), std::move(significant),
                                  std::move(stop));
        try {
          talk(conversation, answer);
        } catch (const std::exception& error) {
          answer.report.outcome = Outcome::failed;
          answer.report.fault = error.what();
        }
        const Clock::duration taken = Clock::now() - began;
        answer.report.seconds = std::chrono::duration<double>(taken).count();

        const std::lock_guard lock(mutex_);
        if (!link.delivering) {
          link.slow = taken > settings_.schedd_patience;
          link.unused = answer.report.outcome == Outcome::done;
        }
        link.ended = Clock::now();
        link.connected = conversation.has_connected();
        link.result = std::move(answer);
        link.busy = false;
        finished_.notify_all();
      });
}

void Schedds::await(std::unique_lock<std::mutex>& lock, std::span<Link* const> links) {
  const auto all_done = [&] { return std::ranges::none_of(links, &Link::busy); };
  // With no later cycle, giving up helps only another schedd that has requests to be served. So a
  // delivery is always waited for.
  const auto another_waits = [&] {
    return std::ranges::any_of(
        links, [](const Link* link) { return !link->busy && !link->result.requests.empty(); });
  };
  if (settings_.once) finished_.wait(lock, stop_, [&] { return all_done() || another_waits(); });
  finished_.wait_for(lock, stop_, settings_.schedd_patience, all_done);
  if (stop_.stop_requested()) throw Error("the cycle was stopped");
}

bool Schedds::has_fresh_answer(const Link& link, const std::string& significant_attributes) {
  return link.unused && Clock::now() - link.ended < kShelfLife &&
         link.significant_attributes == significant_attributes;
}

ScheddReport Schedds::report_of(const Link& link) {
  return link.busy ? ScheddReport{link.contact.name, Outcome::late} : link.result.report;
}

std::vector<Schedds::Answer> Schedds::ask(std::vector<Contact> contacts,
                                          const std::string& significant_attributes) {
  std::unique_lock lock(mutex_);
  std::erase_if(links_, [&](const auto& entry) {
    return !entry.second.busy && !entry.second.delivering &&
           !std::ranges::binary_search(contacts, entry.first, {}, &Contact::name);
  });

  std::vector<Link*> asked;
  std::vector<Link*> awaited;
  for (Contact& contact : contacts) {
    Link& link = links_[contact.name];
    asked.push_back(&link);
    const bool has_moved = link.contact.address != contact.address;
    if (link.busy && has_moved) link.worker.request_stop();
    if (link.busy || link.delivering) continue;
    if (!has_moved && has_fresh_answer(link, significant_attributes)) continue;

    if (has_moved || !link.slow) awaited.push_back(&link);
    link.contact = std::move(contact);
    link.significant_attributes = significant_attributes;
    start(link, [](Conversation& conversation, Answer& answer) {
      answer.requests = conversation.read_requests(answer.warnings);
      for (const Request& request : answer.requests) answer.report.jobs += request.count;
    });
  }
  // If all are slow, there is nobody whom waiting would delay.
  const bool all_slow = std::ranges::all_of(asked, &Link::slow);
  await(lock, all_slow ? asked : awaited);

  std::vector<Answer> answers;
  for (Link* link : asked) {
    if (!link->busy && !link->delivering) {
      answers.push_back(std::exchange(link->result, {}));
      link->unused = false;
    } else {
      answers.push_back({{link->contact.name, Outcome::late}});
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
    if (settings_.once || !link.slow) awaited.push_back(&link);
    link.delivering = true;
    start(link, [all = std::move(entry.second)](Conversation& conversation, Answer&) {
      conversation.deliver(all);
    });
  }
  await(lock, awaited);

  std::vector<ScheddReport> reports(called.size());
  std::ranges::transform(called, reports.begin(), [](Link* link) { return report_of(*link); });
  return reports;
}

std::vector<Schedds::Receipt> Schedds::take_receipts() {
  const std::lock_guard lock(mutex_);
  std::vector<Receipt> receipts;
  for (auto& [name, link] : links_) {
    if (link.busy || !std::exchange(link.delivering, false)) continue;
    const auto age = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - link.ended);
    receipts.push_back({name, link.connected, age.count()});
  }
  return receipts;
}

}  // namespace parley::htcondor
