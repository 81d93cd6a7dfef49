#include "collector/plan_reports.h"
#include "collector/plan_requests.h"
#include "collector/server/live_routes.h"

namespace parley::server {
namespace {

using reservations::Limit;

constexpr std::int64_t kTimelineBehind = 3600;
constexpr std::int64_t kTimelineAhead = 7 * 86'400;

int status_for(Limit limit) {
  if (limit == Limit::definition) return 400;
  return static_cast<int>(limit == Limit::unknown  ? live::Ground::not_found
                          : limit == Limit::rights ? live::Ground::forbidden
                          : limit == Limit::size   ? live::Ground::too_large
                                                   : live::Ground::conflict);
}

void answer_or_deny(const Call& call, const std::function<std::string()>& make_body) {
  try {
    call.reply({.body = make_body()});
  } catch (const reservations::Denial& denial) {
    call.reply(http::refusal(status_for(denial.limit()), denial.what()));
  }
}

reservations::Interval interval_of(const Call& call, reservations::Interval usual) {
  const auto bounded = [&](std::string_view name, std::int64_t time) {
    return std::clamp<std::int64_t>(call.integer(name).value_or(time), 0,
                                    call.now + 2 * config::kLongestPlan);
  };
  return {bounded("since", usual.start), bounded("until", usual.end)};
}

}  // namespace

void LiveRoutes::add_reservation(const Call& call) {
  const protocol::BookingRequest asked = protocol::decode_booking_request(call.request.body);
  answer_or_deny(call, [&] {
    return protocol::encode_reservation(
        pool_.book(call.caller, asked.user, asked.request, call.now), call.now);
  });
}

void LiveRoutes::update_reservation(const Call& call) {
  protocol::BookingRequest asked = protocol::decode_booking_request(call.request.body);
  if (!asked.request.id.empty() && asked.request.id != call.id) {
    throw Error("the body's \"id\" is not the path's; leave it out");
  }
  asked.request.id = call.id;
  answer_or_deny(call, [&] {
    return protocol::encode_reservation(
        pool_.rebook(call.caller, asked.user, asked.request, call.now), call.now);
  });
}

void LiveRoutes::remove_reservation(const Call& call) {
  const reservations::Request request{std::string(call.id), call.parameter("group")};
  answer_or_deny(call, [&] {
    return protocol::encode_reservation(
        pool_.unbook(call.caller, call.parameter("user"), request, call.now), call.now);
  });
}

void LiveRoutes::list_reservations(const Call& call) {
  const reservations::Actor actor = live::actor_for(call.caller, call.parameter("user"));
  const reservations::Query query{call.parameter("group"), call.parameter("id"),
                                  interval_of(call, reservations::Query().interval)};
  answer_or_deny(call, [&] {
    return protocol::encode_reservations(pool_.keeper().list(actor, query, call.now), call.now);
  });
}

void LiveRoutes::report_plans(const Call& call) {
  const live::PlanKeeper& keeper = pool_.keeper();
  if (call.choice("detail", {"timeline", "quotas"}) == "quotas") {
    protocol::PlanSummary summary{.holds = keeper.holds(call.now)};
    for (const auto& [name, plan] : keeper.plans().groups()) summary.plans.push_back(plan.state);
    Json json;
    write_summary(json.begin_object(), summary);
    return call.reply({.body = json.end_object().text()});
  }
  const reservations::Interval window =
      interval_of(call, {call.now - kTimelineBehind, call.now + kTimelineAhead});
  answer_or_deny(call, [&] {
    const auto list = keeper.list(live::actor_for(call.caller, {}), {.interval = window}, call.now);
    return protocol::encode_timelines(keeper.plans(), list, keeper.holds(call.now), window,
                                      call.now);
  });
}

}  // namespace parley::server
