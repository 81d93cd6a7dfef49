// What an HTCondor daemon or tool might send. The first byte tells at which point of a
// conversation.

#include "classad/support/unicode.h"
#include "collector/htcondor/wire/vocabulary.h"
#include "tests/fuzz/target.h"
#include "tests/htcondor/wire/scenes.h"

namespace parley::fuzz {
namespace {

const wire::Recording& recording() {
  static const wire::Recording once;
  return once;
}

std::unique_ptr<wire::Transport> played(wire::Tape& tape) {
  return std::make_unique<wire::Player>(tape, 1 + tape.heard.size() % 300);
}

std::optional<wire::Session> recorded_session() {
  std::optional<wire::Session> session;
  wire::Tape tape{recording().tape("opened").heard};
  ask_for_claim(played(tape), recording().token, session);
  return session;
}

void check_greeting(std::string_view heard, bool resumes) {
  static const std::optional<wire::Session> opened = recorded_session();
  std::optional<wire::Session> session = resumes ? opened : std::nullopt;
  wire::Tape tape{std::string(heard)};
  if (accepted([&] { return ask_for_claim(played(tape), recording().token, session); })) {
    require(heard.starts_with(recording().tape(resumes ? "resumed" : "opened").heard),
            "only the true collector is believed");
  }
}

void check_admission(std::string_view heard) {
  wire::Tape tape{std::string(heard)};
  try {
    take_factor(played(tape), recording().keys);
    require(heard.starts_with(recording().tape("served").heard), "only the true tool is obeyed");
  } catch (const Error& error) {
    require(printable(error.what()) == error.what(), "a refusal is safe to log", error.what());
  }
}

std::optional<std::vector<wire::ReceivedAd>> reply_within(const std::string& packets,
                                                          bool encrypted) {
  wire::Tape tape{packets};
  wire::Connection connection = connection_on(channel_on(tape, encrypted));
  Warnings warnings;
  return accepted([&] { return read_reply(connection, warnings); });
}

// The content of a collector's reply. It is sealed here, since no search could forge a tag.
void check_reply(std::string_view content, bool encrypted) {
  wire::Tape sent;
  const auto channel = channel_on(sent, encrypted);
  const std::string_view head = content.substr(0, content.size() / 3);
  if (!head.empty()) channel->packets().queue(head, false);
  channel->put_bytes(content.substr(head.size())).end_message();
  channel->packets().flush();
  const auto ads = reply_within(sent.said, encrypted);
  if (!ads) return;

  wire::Tape onward;
  wire::Connection connection = connection_on(channel_on(onward, true));
  for (const wire::ReceivedAd& received : *ads) {
    for (const classad::Attribute& attribute : received.ad.by_key()) {
      require(!wire::is_secret_attribute(attribute.name.text()), "no secret stays in an ad");
    }
    connection.put(1).put(received.ad);
  }
  connection.send(0);
  const auto again = reply_within(onward.said, true);
  require(again && again->size() == ads->size(), "ads that were received can be sent on");
  for (std::size_t n = 0; n < ads->size(); ++n) {
    require((*again)[n].ad.by_key().size() == (*ads)[n].ad.by_key().size(),
            "an ad that is sent on keeps its attributes");
  }
}

void check_wire_text(std::string_view text) {
  if (const auto address = accepted([&] { return wire::parse_address(text); })) {
    const std::string shown = to_string(*address);
    const auto again = accepted([&] { return wire::parse_address(shown); });
    require(!again || again->endpoints == address->endpoints, "an address is read as it is shown",
            shown);
  }
  accepted([&] { return wire::parse_tokens(text, "token"); });
  session_within(wire::Secret(text), 416);
  wire::Vocabulary().admit(text.substr(0, wire::Vocabulary::kMostWords - 1));
}

void fuzz_wire(std::string_view input) {
  if (input.empty()) return;
  const std::string_view rest = input.substr(1);
  switch (input.front()) {
    case 'o':
    case 'r':
      return check_greeting(rest, input.front() == 'r');
    case 's':
      return check_admission(rest);
    case 'p':
    case 'e':
      return check_reply(rest, input.front() == 'e');
    default:
      return check_wire_text(rest);
  }
}

const Target kWireTarget("wire", fuzz_wire);

}  // namespace
}  // namespace parley::fuzz
