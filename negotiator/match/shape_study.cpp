#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "negotiator/match/shapes.h"

namespace parley::negotiator {

using classad::Name;

std::vector<Work::Attribute> Shapes::study() const {
  // A shape's hash is a sum with one term an attribute, so a term can be taken out again.
  const auto term = [&](const Shape& shape, Name name) {
    std::size_t hash = name.key();
    boost::hash_combine(hash, hash_of(shape.sample, name));
    return hash;
  };
  std::vector<std::size_t> sums;
  for (const Shape& shape : shapes_) {
    sums.push_back(shape.submitter);
    for (const Name name : names_read_) sums.back() += term(shape, name);
  }

  std::vector<Work::Attribute> attributes;
  for (const Name name : names_read_) {
    boost::unordered_flat_set<std::size_t> values;
    boost::unordered_flat_set<std::size_t> without;
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      const std::size_t value = term(shapes_[i], name);
      values.insert(value);
      without.insert(sums[i] - value);
    }
    if (values.size() > 1) {
      attributes.push_back({std::string(name.text()), values.size(), without.size()});
    }
  }
  std::ranges::sort(attributes, [](const Work::Attribute& a, const Work::Attribute& b) {
    return std::tie(a.shapes_without, b.values, a.name) <
           std::tie(b.shapes_without, a.values, b.name);
  });
  return attributes;
}

}  // namespace parley::negotiator
