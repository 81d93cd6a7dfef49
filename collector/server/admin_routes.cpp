#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collector/fields.h"
#include "collector/live/admission.h"
#include "collector/server/log.h"
#include "collector/server/routes.h"
#include "collector/usage_protocol.h"

namespace parley::server {
namespace {

constexpr std::int64_t kLargestPage = 10'000;

// Leaves the object open.
Json& write_token(Json& json, const Token& token) {
  json.begin_object().field("id", token.id).field("user", token.caller.user);
  json.field("roles", role_names(token.caller.roles));
  return json.field("created", token.created).field("revoked", token.revoked);
}

protocol::History page_of_matches(accountant::LedgerReader& reader,
                                  const accountant::MatchQuery& query, std::int64_t size) {
  protocol::History page;
  reader.for_each_match(query, [&](const auto& cycle, const accountant::Match& match) {
    if (std::ssize(page.matches) >= size && page.matches.back().cycle.number != cycle.number) {
      page.next = page.matches.back().cycle.number;
      return false;
    }
    page.matches.push_back({cycle, match});
    return true;
  });
  return page;
}

protocol::History page_of_jobs(accountant::LedgerReader& reader,
                               const accountant::MatchQuery& query, std::int64_t size) {
  protocol::History page;
  reader.for_each_finished(query, [&](const accountant::FinishedJob& job) {
    if (std::ssize(page.jobs) >= size) {
      page.next = page.jobs.back().number;
      return false;
    }
    page.jobs.push_back(job);
    return true;
  });
  return page;
}

}  // namespace

void Routes::whoami(const Call& call) {
  const live::Settings& settings = pool_.settings();
  Json json;
  json.begin_object().field("user", call.caller.user);
  json.field("domain", settings.policy.uid_domain.value);
  json.field("roles", role_names(call.caller.roles)).field("schedd", settings.schedd);
  json.field("most_jobs", settings.most_jobs_per_submission).end_object();
  call.reply({.body = json.text()});
}

void Routes::report_usage(const Call& call) {
  call.reply({.body = protocol::encode(pool_.accounts(call.now))});
}

void Routes::report_usage_series(const Call& call) {
  using accountant::AccountKind;
  const bool of_groups = call.choice("by", {"group", "user"}) == "group";
  accountant::UsageQuery query{.since = call.integer("since"),
                               .until = call.integer("until"),
                               .step = call.integer("step"),
                               .kind = of_groups ? AccountKind::group : AccountKind::submitter,
                               .now = call.now};
  if (call.request.query.contains("name")) query.name = call.parameter("name");
  auto read = [ledger = ledger_, query] {
    return protocol::encode(
        accountant::LedgerReader(ledger, accountant::LedgerReader::Check::none).usage(query));
  };
  answer_aside([read] { return read; }, call.reply);
}

void Routes::set_terms(const Call& call) {
  const auto fields = protocol::Fields::parse(call.request.body);
  fields.allow_only({"user", "factor", "floor", "ceiling"});
  fields.require({"user"});
  std::string submitter;
  fields.read("user", submitter);
  live::check_user_name(std::string_view(submitter).substr(0, submitter.rfind('@')));
  if (submitter.find('@') == std::string::npos) {
    submitter += "@" + pool_.settings().policy.uid_domain.value;
  }
  live::Terms terms;
  if (fields.has("factor")) fields.read("factor", terms.factor.emplace());
  if (fields.has("floor")) fields.read("floor", terms.floor.emplace());
  if (fields.has("ceiling")) fields.read("ceiling", terms.ceiling.emplace());
  pool_.set_terms(submitter, terms, call.now);
  log_info(fmt::format("{} set the terms of {}", call.caller.user, submitter));
  report_usage(call);
}

void Routes::report_history(const Call& call) {
  const std::string_view kind = call.choice("kind", {"matches", "evictions", "jobs"});
  const accountant::MatchQuery query{call.integer("since"), call.integer("until"),
                                     kind == "evictions", call.integer("before")};
  const auto size =
      std::clamp<std::int64_t>(call.integer("limit").value_or(kLargestPage), 1, kLargestPage);
  auto read = [ledger = ledger_, query, size, of_jobs = kind == "jobs"] {
    accountant::LedgerReader reader(ledger, accountant::LedgerReader::Check::none);
    return encode((of_jobs ? page_of_jobs : page_of_matches)(reader, query, size));
  };
  answer_aside([read] { return read; }, call.reply);
}

void Routes::reload(const Call& call) {
  const Warnings warnings = pool_.reload();
  Json json;
  json.begin_object().key("warnings").begin_array();
  for (const Diagnostic& warning : warnings) json.value(to_string(warning));
  call.reply({.body = json.end_array().end_object().text()});
}

void Routes::create_token(const Call& call) {
  const auto fields = protocol::Fields::parse(call.request.body);
  fields.allow_only({"user", "roles"});
  fields.require({"user"});
  std::string user;
  std::vector<std::string> roles;
  fields.read("user", user);
  fields.read("roles", roles);
  live::check_user_name(user);
  if (roles.empty()) roles.emplace_back("user");

  const auto [token, secret] = tokens_.create({user, roles_named(roles)}, call.now);
  log_info(fmt::format("{} made token {} for {}, as {}", call.caller.user, token.id, user,
                       fmt::join(roles, " and ")));
  Json json;
  call.reply({.body = write_token(json, token).field("token", secret).end_object().text()});
}

void Routes::list_tokens(const Call& call) {
  Json json;
  json.begin_array();
  for (const Token& token : tokens_.all()) write_token(json, token).end_object();
  call.reply({.body = json.end_array().text()});
}

void Routes::revoke_token(const Call& call) {
  const Token token = tokens_.revoke(call.integer_id(), call.now);
  log_info(fmt::format("{} revoked token {}", call.caller.user, token.id));
  pool_.answer_waiting_requests();
  Json json;
  call.reply({.body = write_token(json, token).end_object().text()});
}

}  // namespace parley::server
