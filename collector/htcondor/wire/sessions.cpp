#include "collector/htcondor/wire/sessions.h"

#include <algorithm>
#include <charconv>

#include "classad/support/text.h"

namespace parley::wire {
namespace {

Secret session_key(const Secret& material) { return derive_key(material, "htcondor", "keygen"); }

bool serves(const Session& session, std::int64_t command) {
  return std::ranges::find(session.commands, command) != session.commands.end();
}

}  // namespace

Secret agree_on_key(const KeyExchange& ours, const Terms& theirs) {
  const std::optional<Secret> point = from_base64(theirs.text("ECDHPublicKey"));
  if (!point || point->empty()) {
    throw Error("it offers no exchange of keys, and Parley lacks the older way to send one");
  }
  return session_key(ours.agree(point->reveal()));
}

std::string fresh_nonce(const Random& random) { return to_base64(random(33)); }

std::vector<std::int64_t> valid_commands(const Terms& terms) {
  std::vector<std::int64_t> commands;
  for (const std::string& word : terms.words("ValidCommands")) {
    std::int64_t command = 0;
    if (std::from_chars(word.data(), word.data() + word.size(), command).ec == std::errc()) {
      commands.push_back(command);
    }
  }
  return commands;
}

std::optional<Session> session_within(const Secret& capability, int command) {
  const std::string_view text = capability.reveal();
  const std::size_t hash = text.rfind('#');
  if (hash == text.npos) return std::nullopt;
  const std::string_view rest = text.substr(hash + 1);
  const std::size_t close = rest.rfind(']');
  if (!rest.starts_with('[') || close == rest.npos || close + 1 == rest.size()) return std::nullopt;

  Terms terms;
  for (const auto line : split_list(rest.substr(1, close - 1), ";")) terms.add_line(line);
  if (!has_word(terms.words("CryptoMethodsList"), "AES") &&
      !has_word(terms.words("CryptoMethods"), "AES")) {
    return std::nullopt;
  }
  Session session{std::string(text.substr(0, hash)), session_key(Secret(rest.substr(close + 1))),
                  valid_commands(terms)};
  if (!session.commands.empty() && !serves(session, command)) return std::nullopt;
  return session;
}

void Sessions::keep(const std::string& place, Session session, std::int64_t now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(kept_, [&](const auto& entry) { return entry.second.has_lapsed(now); });
  if (kept_.size() >= most_) {
    kept_.erase(
        std::ranges::min_element(kept_, {}, [](const auto& entry) { return entry.second.used; }));
  }
  kept_.emplace(place, Kept{std::move(session), now});
}

std::optional<Session> Sessions::use(const std::string& place, std::int64_t command,
                                     std::int64_t now) {
  const std::lock_guard lock(mutex_);
  for (auto [entry, end] = kept_.equal_range(place); entry != end; ++entry) {
    Kept& kept = entry->second;
    if (kept.has_lapsed(now) || !serves(kept.session, command)) continue;
    kept.used = now;
    return kept.session;
  }
  return std::nullopt;
}

void Sessions::forget(const std::string& place) {
  const std::lock_guard lock(mutex_);
  kept_.erase(place);
}

}  // namespace parley::wire
