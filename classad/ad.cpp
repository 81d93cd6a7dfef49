#include "classad/ad.h"

#include <algorithm>
#include <iterator>

#include <boost/container_hash/hash.hpp>

#include "classad/support/text.h"

namespace parley::classad {
namespace {

constexpr auto key_of = [](const Attribute& attribute) { return attribute.name.key(); };

std::vector<Attribute> in_key_order(std::vector<Attribute> attributes) {
  const auto misplaced = std::ranges::adjacent_find(attributes, std::greater_equal(), key_of);
  if (misplaced == attributes.end()) return attributes;
  std::stable_sort(attributes.begin(), attributes.end(),
                   [](const Attribute& a, const Attribute& b) { return key_of(a) < key_of(b); });
  // Backwards, so that the later of two stands.
  const auto kept =
      std::unique(attributes.rbegin(), attributes.rend(),
                  [](const Attribute& a, const Attribute& b) { return a.name == b.name; });
  attributes.erase(attributes.begin(), kept.base());
  return attributes;
}

}  // namespace

Ad::Ad(std::vector<Attribute> attributes) : own_(in_key_order(std::move(attributes))) {}

Ad::Ad(std::shared_ptr<const Ad> base, std::vector<Attribute> changes)
    : base_(std::move(base)), own_(in_key_order(std::move(changes))) {}

std::vector<Attribute> Ad::by_key() const {
  if (!base_) return own_;
  std::vector<Attribute> all;
  all.reserve(own_.size() + base_->own_.size());
  std::ranges::set_union(own_, base_->own_, std::back_inserter(all), {}, key_of, key_of);
  return all;
}

std::vector<Attribute> Ad::attributes() const {
  std::vector<Attribute> all = by_key();
  std::sort(all.begin(), all.end(), [](const Attribute& a, const Attribute& b) {
    return compare_ignoring_case(a.name.text(), b.name.text()) < 0;
  });
  return all;
}

void Ad::set(Name name, Expr expr) {
  const auto place = std::ranges::lower_bound(own_, name.key(), {}, key_of);
  if (place != own_.end() && place->name == name) {
    *place = {name, std::move(expr)};
  } else {
    own_.insert(place, {name, std::move(expr)});
  }
}

void Ad::erase(Name name) {
  if (base_ && base_->find(name)) *this = Ad(by_key());
  std::erase_if(own_, [name](const Attribute& attribute) { return attribute.name == name; });
}

bool operator==(const Ad& a, const Ad& b) {
  return !a.base_ && !b.base_ ? a.own_ == b.own_ : a.by_key() == b.by_key();
}

std::size_t hash_value(const Ad& ad) {
  std::size_t hash = 0;
  for (const Attribute& attribute : ad.by_key()) {
    boost::hash_combine(hash, attribute.name.key());
    boost::hash_combine(hash, hash_value(attribute.expr));
  }
  return hash;
}

}  // namespace parley::classad
