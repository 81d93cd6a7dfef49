#include "collector/protocol.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/forms.h"
#include "collector/fields.h"

namespace parley::protocol {
namespace {

using classad::Ad;

// Each message is described once, as a visit of (name, member). Writing and reading both follow it.

template <typename Message, typename Kind>
concept Is = std::is_same_v<std::remove_const_t<Message>, Kind>;

void describe(Is<Receipt> auto& m, auto& field) {
  field("cluster", m.cluster);
  field("jobs", m.jobs);
  field("warnings", m.warnings);
}

void describe(Is<ClusterStatus> auto& m, auto& field) {
  field("cluster", m.cluster);
  field("owner", m.owner);
  field("jobs", m.jobs);
  field("idle", m.idle);
  field("running", m.running);
  field("held", m.held);
  field("succeeded", m.succeeded);
  field("failed", m.failed);
  field("removed", m.removed);
  field("unmatched", m.unmatched);
  field.derived("settled", m.settled());
  field.derived("all_succeeded", m.all_succeeded());
}

void describe(Is<Action> auto& m, auto& field) {
  field("ids", m.ids);
  field("owner", m.owner);
  field("constraint", m.constraint);
  field("reason", m.reason);
  field("set", m.set);
}

void describe(Is<ActionReport::Changed> auto& m, auto& field) {
  field("job", m.job);
  field("owner", m.owner);
  field("running", m.running);
  field("log", m.log);
}

void describe(Is<ActionReport::Skipped> auto& m, auto& field) {
  field("job", m.job);
  field("reason", m.reason);
}

void describe(Is<ActionReport> auto& m, auto& field) {
  field("changed", m.changed);
  field("skipped", m.skipped);
}

void describe(Is<Running> auto& m, auto& field) {
  field("claim", m.claim);
  field("started", m.started);
  field("stopping", m.stopping);
}

void describe(Is<Result> auto& m, auto& field) {
  field("claim", m.claim);
  field("outcome", m.outcome);
  field("code", m.code);
  field("reason", m.reason);
  field("started", m.started);
  field("ended", m.ended);
  field("wall_seconds", m.use.wall_seconds);
  field("user_seconds", m.use.user_seconds);
  field("system_seconds", m.use.system_seconds);
  field("memory_mb", m.use.memory_mb);
}

void describe(Is<SyncRequest> auto& m, auto& field) {
  field("name", m.name);
  field("incarnation", m.incarnation);
  field("sequence", m.sequence);
  field("time", m.time);
  field("machine", m.machine);
  field("running", m.running);
  field("results", m.results);
  field("leaving", m.leaving);
  field("wait_seconds", m.wait_seconds);
}

void describe(Is<Order> auto& m, auto& field) {
  field("claim", m.claim);
  field("job", m.job);
  if (!m.job) return;
  field("slot", m.slot);
  field("piece", m.piece);
}

void describe(Is<Stop> auto& m, auto& field) {
  field("claim", m.claim);
  field("cause", m.cause);
  field("reason", m.reason);
}

void describe(Is<SyncReply> auto& m, auto& field) {
  field("run", m.run);
  field("stop", m.stop);
  field("acknowledged", m.acknowledged);
  field("lease_seconds", m.lease_seconds);
}

void describe(Is<accountant::SubmitterAccount> auto& m, auto& field) {
  field("name", m.name);
  field("group", m.group);
  field.derived("priority",
                m.factor ? std::optional(*m.factor * m.standing.real_priority) : std::nullopt);
  field("real_priority", m.standing.real_priority);
  field("factor", m.factor);
  field("own_factor", m.standing.factor);
  field("usage", m.standing.usage);
  field("demand", m.demand);
  field("accumulated_seconds", m.standing.accumulated_seconds);
  field("floor", m.standing.floor);
  field("ceiling", m.standing.ceiling);
}

struct GroupAccount {
  accountant::GroupShare share;
  accountant::GroupStanding standing;
};

void describe(Is<GroupAccount> auto& m, auto& field) {
  field("name", m.share.name);
  field("parent", m.share.parent);
  field("quota", m.share.quota);
  field("demand", m.share.demand);
  field("usage", m.share.usage);
  field.derived("surplus", std::max(0.0, m.share.usage - m.share.quota));
  field("accept_surplus", m.share.accept_surplus);
  field("quota_kind", m.share.quota_kind);
  field("configured_quota", m.share.configured_quota);
  field("own_quota", m.share.own_quota);
  field("own_usage", m.share.own_usage);
  field("past_usage", m.standing.past_usage);
  field("accumulated_seconds", m.standing.accumulated_seconds);
}

void describe(Is<accountant::LimitUse> auto& m, auto& field) {
  field("name", m.name);
  field("size", m.size);
  field("used", m.used);
}

struct AccountsMessage {
  std::optional<std::int64_t> cycle;
  std::optional<std::int64_t> time;
  std::vector<accountant::SubmitterAccount> submitters;
  std::vector<GroupAccount> groups;
  std::vector<accountant::LimitUse> limits;
};

void describe(Is<AccountsMessage> auto& m, auto& field) {
  field("cycle", m.cycle);
  field("time", m.time);
  field("submitters", m.submitters);
  field("groups", m.groups);
  field("limits", m.limits);
}

void describe(Is<accountant::Eviction> auto& m, auto& field) {
  field("slot", m.slot);
  field("job", m.job);
  field("schedd", m.schedd);
  field("submitter", m.submitter);
  field("group", m.group);
  field("weight", m.weight);
  field("rule", m.rule);
  field("run_seconds", m.run_seconds);
}

void describe(Is<History::Match> auto& m, auto& field) {
  field("cycle", m.cycle.number);
  field("time", m.cycle.time);
  field("job", m.match.job);
  field("schedd", m.match.schedd);
  field("machine", m.match.machine);
  field("submitter", m.match.submitter);
  field("group", m.match.group);
  field("weight", m.match.weight);
  field("evictions", m.match.evictions);
}

void describe(Is<accountant::FinishedJob> auto& m, auto& field) {
  field("number", m.number);
  for_each_finished_field(m, std::ref(field));
}

void describe(Is<History> auto& m, auto& field) {
  field("matches", m.matches);
  field("jobs", m.jobs);
  field("next", m.next);
}

// In the order of each enumeration.
using Words = std::vector<std::string_view>;
Words words_for(Outcome) { return {"exited", "signalled", "evicted", "failed"}; }
Words words_for(StopCause) { return {"evicted", "removed", "held", "unknown"}; }
Words words_for(config::QuotaKind) { return {"none", "static", "dynamic"}; }
Words words_for(accountant::EvictionRule) {
  return {"rank", "priority", "reclaim", "class", "taint", "drain", "rebalance"};
}

class FieldWriter {
 public:
  template <typename T>
  void operator()(std::string_view name, const T& member) {
    json_.key(name);
    write(member);
  }
  void operator()(std::string_view name, const std::optional<Ad>& ad) {
    if (ad) (*this)(name, *ad);
  }
  void derived(std::string_view name, const auto& value) { json_.field(name, value); }

  template <typename T>
  void write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      json_.value(words_for(value)[static_cast<std::size_t>(value)]);
    } else if constexpr (requires { describe(value, *this); }) {
      json_.begin_object();
      describe(value, *this);
      json_.end_object();
    } else {
      json_.value(value);
    }
  }
  template <typename T>
  void write(const std::vector<T>& elements) {
    json_.begin_array();
    for (const T& element : elements) write(element);
    json_.end_array();
  }
  void write(const std::string& text) { write_text(json_, text); }
  void write(const Ad& ad) { json_.raw(to_json(ad.by_key())); }

  const std::string& text() const { return json_.text(); }

 private:
  Json json_;
};

class FieldReader {
 public:
  explicit FieldReader(Fields fields) : fields_(std::move(fields)) {}

  template <typename T>
  void operator()(std::string_view name, T& member) {
    if constexpr (std::is_enum_v<T>) {
      member = static_cast<T>(choice(name, words_for(member)));
    } else {
      fields_.read(name, member);
    }
  }
  template <typename T>
  void operator()(std::string_view name, std::vector<T>& elements) {
    if constexpr (requires(T element) { describe(element, *this); }) {
      for (Fields& object : fields_.objects(name)) {
        FieldReader reader(std::move(object));
        describe(elements.emplace_back(), reader);
      }
    } else {
      fields_.read(name, elements);
    }
  }
  static void derived(std::string_view /*name*/, const auto& /*value*/) {}

 private:
  std::ptrdiff_t choice(std::string_view name, const Words& words) const {
    std::string word;
    fields_.read(name, word);
    const auto found = std::ranges::find(words, word);
    if (found != words.end()) return found - words.begin();
    throw Error(fmt::format("\"{}\" must be one of: {}", name, fmt::join(words, ", ")));
  }

  Fields fields_;
};

std::string encoded(const auto& message) {
  FieldWriter writer;
  writer.write(message);
  return writer.text();
}

template <typename Message>
Message decoded(Fields fields, std::initializer_list<std::string_view> required) {
  fields.require(required);
  FieldReader reader(std::move(fields));
  Message message;
  describe(message, reader);
  return message;
}

template <typename Message>
Message decoded(std::string_view json, std::initializer_list<std::string_view> required) {
  return decoded<Message>(Fields::parse(json), required);
}

}  // namespace

std::string encode_ads(std::span<const Ad> ads) {
  Json json;
  json.begin_array();
  for (const Ad& ad : ads) json.raw(to_json(ad.by_key()));
  return json.end_array().text();
}

std::vector<Ad> decode_ads(std::string_view json) {
  const classad::Expr value = parse_json(json);
  const auto* list = value.as<classad::List>();
  if (list == nullptr) throw Error("the body must be a JSON array of ads");
  std::vector<Ad> ads;
  ads.reserve(list->elements.size());
  for (const classad::Expr& ad : list->elements) ads.push_back(Fields(ad, "each ad").ad());
  return ads;
}

std::string encode_submission(std::span<const Ad> jobs) {
  const Ad* base = jobs.empty() ? nullptr : jobs.front().base();
  if (!std::ranges::all_of(jobs, [&](const Ad& job) { return job.base() == base; })) base = nullptr;
  Json json;
  json.begin_object().key("base").raw(base != nullptr ? to_json(base->own()) : "{}");
  json.key("jobs").begin_array();
  for (const Ad& job : jobs) json.raw(base != nullptr ? to_json(job.own()) : to_json(job.by_key()));
  return json.end_array().end_object().text();
}

std::vector<Ad> decode_submission(std::string_view json) {
  const Fields fields = Fields::parse(json);
  fields.allow_only({"base", "jobs"});
  fields.require({"jobs"});
  const auto base = std::make_shared<Ad>();
  fields.read("base", *base);
  std::vector<Ad> jobs;
  for (const Fields& job : fields.objects("jobs")) jobs.emplace_back(base, job.ad().by_key());
  return jobs;
}

std::string encode(const Receipt& receipt) { return encoded(receipt); }
std::string encode(const ClusterStatus& status) { return encoded(status); }
std::string encode(const Action& action) { return encoded(action); }
std::string encode(const ActionReport& report) { return encoded(report); }
std::string encode(const SyncRequest& request) { return encoded(request); }
std::string encode(const SyncReply& reply) { return encoded(reply); }
std::string encode(const History& history) { return encoded(history); }

Receipt decode_receipt(std::string_view json) { return decoded<Receipt>(json, {"cluster"}); }

ClusterStatus decode_cluster_status(std::string_view json) {
  return decoded<ClusterStatus>(json, {"cluster", "jobs"});
}

Action decode_action(std::string_view json) {
  const Fields fields = Fields::parse(json);
  fields.allow_only({"ids", "owner", "constraint", "reason", "set"});
  return decoded<Action>(fields, {});
}

ActionReport decode_action_report(std::string_view json) {
  return decoded<ActionReport>(json, {"changed"});
}

SyncRequest decode_sync_request(std::string_view json) {
  return decoded<SyncRequest>(json, {"name", "incarnation", "sequence", "time", "machine"});
}

SyncReply decode_sync_reply(std::string_view json) {
  return decoded<SyncReply>(json, {"run", "lease_seconds"});
}

History decode_history(std::string_view json) { return decoded<History>(json, {"matches"}); }

std::string encode(const accountant::Accounts& accounts) {
  AccountsMessage message{.submitters = accounts.submitters, .limits = accounts.limits};
  if (accounts.cycle) {
    message.cycle = accounts.cycle->number;
    message.time = accounts.cycle->time;
  }
  for (std::size_t group = 0; group < accounts.groups.size(); ++group) {
    message.groups.push_back({accounts.groups[group], accounts.group_standings[group]});
  }
  return encoded(message);
}

accountant::Accounts decode_accounts(std::string_view json) {
  auto message = decoded<AccountsMessage>(json, {"submitters", "groups"});
  accountant::Accounts accounts{.submitters = std::move(message.submitters),
                                .limits = std::move(message.limits)};
  if (message.cycle) accounts.cycle = {*message.cycle, message.time.value_or(0)};
  for (auto& [share, standing] : message.groups) {
    standing.usage = share.usage;
    standing.own_usage = share.own_usage;
    accounts.groups.push_back(share);
    accounts.group_standings.push_back(standing);
  }
  return accounts;
}

}  // namespace parley::protocol
