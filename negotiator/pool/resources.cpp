#include "negotiator/pool/resources.h"

#include <algorithm>
#include <cmath>

#include <boost/container_hash/hash.hpp>

namespace parley::negotiator {
namespace {

// Keeps decimal fractions exact, so that ten pieces of 0.1 fill one core.
double tidy_amount(double amount) {
  return amount == std::trunc(amount) ? amount : std::round(amount * 1e9) / 1e9;
}

}  // namespace

void add_to(Amounts& total, const Amounts& more) {
  for (std::size_t i = 0; i < total.size(); ++i) total[i] = tidy_amount(total[i] + more[i]);
}

Amounts remainder(const Amounts& total, const Amounts& piece) {
  Amounts rest = total;
  for (std::size_t i = 0; i < rest.size(); ++i) rest[i] = tidy_amount(rest[i] - piece[i]);
  return rest;
}

bool covers(const Amounts& room, const Amounts& need) {
  return std::equal(room.begin(), room.end(), need.begin(), std::greater_equal<>());
}

std::size_t hash_value(const Carver& carver) {
  std::size_t hash = carver.slot_weight ? hash_value(*carver.slot_weight) : 0;
  for (const Carver::Rule& rule : carver.rules) boost::hash_combine(hash, rule.amount);
  return hash;
}

classad::Expr amount_literal(double amount) {
  const bool whole = amount == std::trunc(amount) && std::abs(amount) < 0x1p62;
  return classad::Expr(whole ? classad::Value::integer(static_cast<std::int64_t>(amount))
                             : classad::Value::real(amount));
}

ResizedAd::ResizedAd(const classad::Scope& ad, const Carver& carver, const Amounts& amounts)
    : ad_(&ad) {
  for (const Carver::Rule& rule : carver.rules) {
    const double amount = amounts[rule.resource];
    if (amount != 0 || rule.advertised) {
      resources_.push_back({rule.name, amount_literal(amount)});
    }
  }
}

const classad::Expr* ResizedAd::find(classad::Name name) const {
  for (const classad::Attribute& resource : resources_) {
    if (resource.name == name) return &resource.expr;
  }
  return ad_->find(name);
}

std::vector<classad::Attribute> ResizedAd::attributes() const {
  classad::Ad whole(ad_->attributes());
  for (const classad::Attribute& resource : resources_) whole.set(resource.name, resource.expr);
  return whole.attributes();
}

}  // namespace parley::negotiator
