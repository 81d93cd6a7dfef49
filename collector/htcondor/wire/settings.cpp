#include "collector/htcondor/wire/settings.h"

#include <algorithm>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "collector/htcondor/wire/terms.h"
#include "config/configuration.h"
#include "config/knob_reader.h"

namespace parley::wire {
namespace {

using Knob = config::Setting<std::string>;

// A knob that a level does not set is taken from those after it.
using LevelNames = std::vector<std::string_view>;

class SettingsReader {
 public:
  explicit SettingsReader(const config::Configuration& configuration)
      : knobs_(configuration.expander()) {}

  Settings read(Warnings& warnings) {
    Settings settings;
    const LevelNames client = {"CLIENT", "DEFAULT"};
    settings.client = policy(client);
    if (auto lack = lacking(client, settings.client)) throw Error(lack->where, lack->message);
    refuse_lists_of_daemons();
    for (const Level level : kLevels) {
      const LevelNames names = names_of(level);
      const Policy& read = settings.server.at(static_cast<std::size_t>(level)) = policy(names);
      const auto lack = lacking(names, read);
      if (lack && std::ranges::find(warnings, *lack) == warnings.end()) warnings.push_back(*lack);
    }
    settings.private_network = text_or("PRIVATE_NETWORK_NAME", text_or("FULL_HOSTNAME", ""));
    settings.use_capabilities =
        knobs_.boolean("SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION").value.value_or(true);
    read_proofs(settings);
    return settings;
  }

 private:
  // To ignore them would be to send claim ids to daemons that the configuration rules out.
  void refuse_lists_of_daemons() {
    constexpr std::string_view kLack = "limits the daemons that may be called, which Parley cannot";
    const Knob allowed = knobs_.text("ALLOW_CLIENT");
    const auto is_anyone = [](std::string_view entry) { return entry == "*" || entry == "*/*"; };
    if (!allowed.value.empty() && std::ranges::none_of(split_list(allowed.value), is_anyone)) {
      refuse(allowed, fmt::format("{}; to do without, set NEGOTIATOR.ALLOW_CLIENT = *", kLack));
    }
    if (const Knob denied = knobs_.text("DENY_CLIENT"); !denied.value.empty()) {
      refuse(denied, fmt::format("{}; to do without, set NEGOTIATOR.DENY_CLIENT empty", kLack));
    }
  }

  void read_proofs(Settings& settings) {
    settings.uid_domain = text_or("UID_DOMAIN", text_or("FULL_HOSTNAME", ""));
    settings.trust_domain = text_or("TRUST_DOMAIN", settings.uid_domain);
    const std::string etc = text_or("ETC", text_or("LOCAL_DIR", "/etc/condor"));
    settings.key_folder = text_or("SEC_PASSWORD_DIRECTORY", etc + "/passwords.d");
    settings.pool_key_file = text_or("SEC_TOKEN_POOL_SIGNING_KEY_FILE",
                                     text_or("SEC_PASSWORD_FILE", settings.key_folder + "/POOL"));
    settings.pool_key_is_password =
        knobs_.boolean("SEC_TOKEN_POOL_SIGNING_KEY_IS_PASSWORD").value.value_or(false);
    if (const std::string age = text_or("SEC_TOKEN_MAX_AGE", "0"); age != "0" && age != "-1") {
      settings.token_max_age = seconds("SEC_TOKEN_MAX_AGE");
    }
    settings.token_revocation = knobs_.expression("SEC_TOKEN_REVOCATION_EXPR").value;
    if (!settings.token_revocation) {
      settings.token_revocation = knobs_.expression("SEC_TOKEN_BLACKLIST_EXPR").value;
    }
    settings.fs_folder = text_or("FS_LOCAL_DIR", settings.fs_folder);
  }

  LevelNames names_of(Level level) {
    LevelNames names = {to_string(level)};
    if (level == Level::advertise_schedd) names.push_back(to_string(Level::daemon));
    if (names.back() == to_string(Level::daemon) &&
        knobs_.boolean("LEGACY_ALLOW_SEMANTICS").value.value_or(false)) {
      names.push_back(to_string(Level::write));
    }
    names.emplace_back("DEFAULT");
    return names;
  }

  Policy policy(const LevelNames& levels) {
    Policy policy;
    read_need(find(levels, "NEGOTIATION"), policy.negotiation);
    read_need(find(levels, "AUTHENTICATION"), policy.authentication);
    read_need(find(levels, "ENCRYPTION"), policy.encryption);
    read_need(find(levels, "INTEGRITY"), policy.integrity);
    if (const Knob knob = find(levels, "AUTHENTICATION_METHODS"); !knob.value.empty()) {
      policy.methods = method_words(knob.value);
    }
    if (const Knob knob = find(levels, "CRYPTO_METHODS"); !knob.value.empty()) {
      policy.ciphers = method_words(knob.value);
    }
    if (const Knob knob = find(levels, "SESSION_DURATION"); !knob.value.empty()) {
      policy.session_duration = seconds(knob.knob);
    }
    if (const Knob knob = find(levels, "SESSION_LEASE"); !knob.value.empty()) {
      policy.session_lease = seconds(knob.knob);
    }
    return policy;
  }

  std::optional<Diagnostic> lacking(const LevelNames& levels, const Policy& policy) {
    if (!has_word(policy.ciphers, "AES")) {
      return complain(find(levels, "CRYPTO_METHODS"), "names no cipher that Parley has; add AES");
    }
    if (policy.authentication == Need::required && !has_word(policy.methods, "TOKEN") &&
        !has_word(policy.methods, "FS")) {
      return complain(find(levels, "AUTHENTICATION_METHODS"),
                      "names no method that Parley has; add IDTOKENS");
    }
    return std::nullopt;
  }

  static void read_need(const Knob& knob, Need& need) {
    if (knob.value.empty()) return;
    const std::optional<Need> read = parse_need(knob.value);
    if (!read) refuse(knob, "is not understood; write REQUIRED, PREFERRED, OPTIONAL or NEVER");
    need = *read;
  }

  Knob find(const LevelNames& levels, std::string_view feature) {
    for (const std::string_view level : levels) {
      Knob knob = knobs_.text(fmt::format("SEC_{}_{}", level, feature));
      if (!knob.value.empty()) return knob;
    }
    return {};
  }

  std::chrono::seconds seconds(std::string_view knob) {
    const double read = knobs_.number(knob, config::Range::non_negative).value.value_or(0);
    return std::chrono::seconds(static_cast<std::int64_t>(std::min(read, 2e9)));
  }

  std::string text_or(std::string_view knob, const std::string& otherwise) {
    const std::string text = knobs_.text(knob).value;
    return text.empty() ? otherwise : text;
  }

  config::KnobReader knobs_;
};

}  // namespace

std::string_view to_string(Level level) {
  constexpr std::array<std::string_view, kLevels.size()> kNames = {
      "READ", "WRITE", "ADMINISTRATOR", "DAEMON", "NEGOTIATOR", "ADVERTISE_SCHEDD"};
  return kNames.at(static_cast<std::size_t>(level));
}

bool implies(Level held, Level wanted) {
  return held == wanted || wanted == Level::read ||
         (wanted == Level::write && (held == Level::administrator || held == Level::daemon));
}

std::string_view to_string(Need need) {
  constexpr std::array<std::string_view, 4> kNames = {"NEVER", "OPTIONAL", "PREFERRED", "REQUIRED"};
  return kNames.at(static_cast<std::size_t>(need));
}

std::optional<Need> parse_need(std::string_view text) {
  switch (text.empty() ? '\0' : to_lower(text.front())) {
    case 'r':
    case 'y':
    case 't':
      return Need::required;
    case 'p':
      return Need::preferred;
    case 'o':
      return Need::optional;
    case 'n':
    case 'f':
      return Need::never;
    default:
      return std::nullopt;
  }
}

Settings read_settings(const config::Configuration& configuration, Warnings& warnings) {
  return SettingsReader(configuration).read(warnings);
}

}  // namespace parley::wire
