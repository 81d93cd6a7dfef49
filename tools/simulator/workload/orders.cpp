#include "tools/simulator/workload/orders.h"

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "accountant/ledger/format.h"
#include "classad/forms.h"
#include "classad/io/read.h"
#include "collector/plan_requests.h"
#include "collector/plan_tables.h"
#include "tools/simulator/workload/workload.h"

namespace parley::simulator {
namespace {

protocol::Fields fields_of(classad::Ad ad) {
  return protocol::Fields(classad::Expr(classad::Record{std::move(ad)}));
}

Order order_in(const classad::Ad& ad) {
  const protocol::Fields fields = fields_of(ad);
  Order order;
  fields.read("id", order.request.id);
  fields.read("group", order.request.group);
  fields.read("user", order.actor.user);
  if (order.request.id.empty() || order.request.group.empty() || order.actor.user.empty()) {
    throw Error(R"(give it an "id", a "group" and a "user")");
  }
  std::optional<double> made;
  fields.read("made", made);
  if (made && (*made < 0 || *made >= kLatestTime)) {
    throw Error(R"("made" must be Unix seconds, from the year 1970 to 9999)");
  }
  if (made) order.made = std::llround(*made);

  classad::Ad definition(ad.by_key());
  for (const char* key : {"id", "group", "user", "made"}) definition.erase(classad::Name(key));
  order.request.definition = protocol::read_definition(fields_of(std::move(definition)));
  return order;
}

}  // namespace

std::vector<Order> read_orders(const std::string& path, Warnings& warnings) {
  const classad::AdFile file =
      classad::read_ads(path, {.most_ads = reservations::kMostReservations});
  if (file.ads.empty()) warnings.push_back({{file.name}, "there are no bookings here"});
  warnings.insert(warnings.end(), file.warnings.begin(), file.warnings.end());
  std::vector<Order> orders;
  orders.reserve(file.ads.size());
  for (std::size_t i = 0; i < file.ads.size(); ++i) {
    try {
      orders.push_back(order_in(file.ads[i]));
    } catch (const Error& error) {
      throw Error({file.name, file.lines[i]},
                  fmt::format("booking {}: {}", i + 1, error.diagnostic().message));
    }
  }
  return orders;
}

std::vector<Order> ledger_orders(const std::string& path) {
  using accountant::sql::Connection;
  Connection ledger(accountant::existing_ledger(path), Connection::Mode::read);
  const accountant::sql::Transaction one_view(ledger, Connection::Mode::read);
  const reservations::Plans plans = collector::read_plans(ledger);
  ledger.confirm_reads();

  std::map<std::int64_t, const reservations::Reservation*> by_seniority;
  for (const auto& [group, plan] : plans.groups()) {
    for (const auto& [number, one] : plan.reservations) by_seniority[number] = &one;
  }
  std::vector<Order> orders;
  orders.reserve(by_seniority.size());
  for (const auto& [number, one] : by_seniority) {
    // Its owner's rights were checked when it was made.
    Order& order = orders.emplace_back(
        Order{{one->owner, true}, {one->id, one->group, one->definition}, one->accepted});
    order.request.definition.arrival = one->arrival;
  }
  return orders;
}

}  // namespace parley::simulator
