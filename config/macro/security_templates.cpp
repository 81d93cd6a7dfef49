#include "config/macro/security_templates.h"

#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

class SecurityKnobs {
 public:
  SecurityKnobs(const Location& where, MacroTable& macros) : where_(where), macros_(macros) {}

  void set(std::string_view knobs, std::string_view text) {
    for (const std::string_view knob : split_list(knobs)) macros_.assign(knob, text, where_);
  }

  void require_authentication() {
    set("SEC_DEFAULT_AUTHENTICATION SEC_DEFAULT_INTEGRITY", "required");
  }

  void require_encryption() {
    require_authentication();
    set("SEC_DEFAULT_ENCRYPTION", "required");
  }

  void recommend(std::string_view arguments) {
    trust_service(arguments, "condor@password");
    set("SECURITY_MODEL", "24.0");
    set("SEC_READ_AUTHENTICATION SEC_CLIENT_AUTHENTICATION", "OPTIONAL");
  }

  void recommend_as_of_version_9(std::string_view arguments) {
    trust_service(arguments, "condor_pool@*");
    set("SECURITY_MODEL", "9.0");
    set("SEC_READ_AUTHENTICATION SEC_READ_ENCRYPTION SEC_READ_INTEGRITY", "OPTIONAL");
  }

  void trust_hosts() {
    set("ALLOW_READ", "*");
    set("ALLOW_WRITE ALLOW_DAEMON", "$(FULL_HOSTNAME) $(IPV4_ADDRESS:) $(IPV6_ADDRESS:)");
    set("ALLOW_ADMINISTRATOR ALLOW_NEGOTIATOR", "$(CONDOR_HOST)");
    set("LEGACY_ALLOW_SEMANTICS", "TRUE");
  }

  // A pool that root did not start belongs to whoever did.
  void trust_own_user() {
    const Macro* user = macros_.find("USERNAME");
    if (user == nullptr || is_among(user->text, "root condor")) return recommend("");
    recommend("$(USERNAME)");
    set("ALLOW_WRITE", "$(USERNAME)@$(UID_DOMAIN)");
  }

 private:
  // The arguments are the daemons' user, and then the administrators.
  void trust_service(std::string_view arguments, std::string_view pool_identity) {
    const std::size_t comma = std::min(arguments.find(','), arguments.size());
    const std::string_view user = trim(arguments.substr(0, comma));
    const auto admins = split_list(arguments.substr(comma), ",");
    const std::string daemons =
        fmt::format("{}@* {}", user.empty() ? "condor" : user, pool_identity);
    require_encryption();
    set("ALLOW_READ ALLOW_WRITE", "*");
    set("ALLOW_DAEMON ALLOW_NEGOTIATOR", daemons);
    set("ALLOW_ADMINISTRATOR", admins.empty()
                                   ? daemons + " root@*"
                                   : fmt::format("{} {}", daemons, fmt::join(admins, " ")));
  }

  const Location& where_;
  MacroTable& macros_;
};

}  // namespace

void apply_security_template(std::string_view name, std::string_view arguments,
                             const Location& where, MacroTable& macros) {
  SecurityKnobs knobs(where, macros);
  if (is_among(name, "with_authentication")) knobs.require_authentication();
  if (is_among(name, "strong FIPS")) knobs.require_encryption();
  if (is_among(name, "recommended recommended_v24_0")) knobs.recommend(arguments);
  if (is_among(name, "recommended_v9_0")) knobs.recommend_as_of_version_9(arguments);
  if (is_among(name, "host_based")) knobs.trust_hosts();
  if (is_among(name, "user_based")) knobs.trust_own_user();
  if (starts_with_ignoring_case(name, "get_htcondor_")) {
    knobs.recommend("");
    knobs.set("TRUST_DOMAIN", "$(CONDOR_HOST)");
  }
}

}  // namespace parley::config
