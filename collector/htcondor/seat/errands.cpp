#include "collector/htcondor/seat/errands.h"

#include <fmt/core.h>

#include "classad/parse.h"
#include "classad/unparse.h"
#include "collector/htcondor/seat/commands.h"
#include "collector/htcondor/seat/names.h"

namespace parley::seat {
namespace {

constexpr std::string_view kNotByParley = "ParleyVersion =?= undefined";

classad::Ad query_for(std::string_view type, std::string_view constraint) {
  return classad::Ad({{live::names().my_type, live::text("Query")},
                      {classad::Name("TargetType"), live::text(type)},
                      {live::names().requirements,
                       classad::parse_expression(constraint, classad::Syntax::new_style)}});
}

}  // namespace

std::vector<classad::Ad> Errands::accounting_ads() const { return accounting_ads_where("true"); }

std::vector<classad::Ad> Errands::their_accounting_ads() const {
  return accounting_ads_where(kNotByParley);
}

std::vector<classad::Ad> Errands::accounting_ads_where(std::string_view constraint) const {
  Warnings of_odd_attributes;
  std::vector<classad::Ad> ads;
  for (wire::ReceivedAd& one :
       client_.query(collector_, kQueryAccountingAds, query_for("Accounting", constraint),
                     of_odd_attributes, options_)) {
    ads.push_back(std::move(one.ad));
  }
  return ads;
}

Inheritance Errands::priorities_of(const classad::Ad& negotiator) const {
  const wire::Address address = wire::parse_address(live::text_in(negotiator, names().my_address));
  wire::Connection connection = client_.call(address, kGetPriority, options_);
  connection.send();
  return from_priority_reply(connection.read_ad(wire::AdEnding::none).ad,
                             std::string(live::text_in(negotiator, names().name)));
}

std::optional<classad::Ad> Errands::find_job(const std::string& schedd, std::int64_t cluster,
                                             std::optional<std::int64_t> proc) const {
  const auto first_where = [&](std::string_view condition) -> std::optional<classad::Ad> {
    classad::Ad query = query_for("Job", fmt::format("ClusterId == {} && {}", cluster, condition));
    query.set(classad::Name("LimitResults"), live::integer(1));
    wire::Connection connection = client_.call(wire::parse_address(schedd), kQueryJobAds, options_);
    connection.send(query);
    classad::Ad ad = connection.read_ad().ad;
    // The list ends with an ad that is no job.
    return live::defines(ad, live::names().proc_id) ? std::optional(std::move(ad)) : std::nullopt;
  };
  if (proc) return first_where(fmt::format("ProcId == {}", *proc));
  const std::optional<classad::Ad> idle = first_where("JobStatus == 1");
  return idle ? idle : first_where("true");
}

void Errands::publish(const classad::Ad& negotiator, std::span<const classad::Ad> accounts) const {
  wire::Connection connection = client_.call(collector_, kUpdateNegotiatorAd, options_);
  connection.queue(negotiator);
  for (const classad::Ad& account : accounts) connection.queue(int{kUpdateAccountingAd}, account);
  connection.flush();
}

void Errands::withdraw(std::string_view name) const {
  const std::string quoted = classad::unparse(live::text(name));
  wire::Connection connection = client_.call(collector_, kInvalidateNegotiatorAds, options_);
  connection.queue(query_for("Negotiator", "Name == " + quoted));
  connection.send(int{kInvalidateAccountingAds},
                  query_for("Accounting", "NegotiatorName == " + quoted));
}

void Errands::withdraw_their_accounting_ads() const {
  client_.call(collector_, kInvalidateAccountingAds, options_)
      .send(query_for("Accounting", kNotByParley));
}

}  // namespace parley::seat
