#pragma once

#include <string>
#include <utility>

#include "classad/support/error.h"

namespace parley::live {

// An admin has the other two as well.
struct Roles {
  bool user = false;
  bool worker = false;
  bool admin = false;
};

// Who asks, as the kernel or a token vouches.
struct Caller {
  std::string user;
  Roles roles;

  bool may_act_for(const std::string& other) const { return roles.admin || user == other; }
};

// Numbered as HTTP has them. A plain Error means that the request is invalid.
enum class Ground {
  unidentified = 401,
  forbidden = 403,
  not_found = 404,
  wrong_method = 405,
  conflict = 409,
  too_large = 413,
  too_often = 429,
  busy = 503,
  not_stored = 507,
};

class Refusal : public Error {
 public:
  Refusal(Ground ground, std::string message) : Error(std::move(message)), ground_(ground) {}
  Ground ground() const { return ground_; }

 private:
  Ground ground_;
};

}  // namespace parley::live
