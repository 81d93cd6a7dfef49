#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string_view>

#include "classad/ad.h"
#include "classad/support/error.h"
#include "config/quoting.h"

// Finds the attributes that a cycle reads, and would pass over for their quotes or lack of them.
namespace parley::collector {

struct TypedAttribute {
  classad::Name name;
  config::Wanted wanted;
};
using TypedAttributes = std::span<const TypedAttribute>;

TypedAttributes typed_slot_attributes();
TypedAttributes typed_job_attributes();

bool has_misquote(const classad::Ad& ad, TypedAttributes attributes);

// Makes one warning for each attribute, since an export has the same slip in every ad.
class Misquotes {
 public:
  void add(const classad::Ad& ad, TypedAttributes attributes, const Location& where);
  void report(Warnings& warnings) const;

 private:
  struct Tally {
    Diagnostic first;
    std::size_t ads = 0;
  };
  std::map<std::string_view, Tally> by_name_;
};

}  // namespace parley::collector
