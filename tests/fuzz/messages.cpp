// Short texts, each taken in turn as HTTP, as a body of either side, and as a word that is typed.

#include "classad/support/text.h"
#include "classad/support/unicode.h"
#include "collector/http/codec.h"
#include "collector/placement_protocol.h"
#include "collector/plan_reports.h"
#include "collector/plan_requests.h"
#include "collector/protocol.h"
#include "collector/usage_protocol.h"
#include "config/quantities.h"
#include "tests/fuzz/target.h"
#include "tools/cli/times.h"

namespace parley::fuzz {
namespace {

// Nothing if it is refused or unfinished.
template <typename Message>
std::optional<Message> decoded(std::string_view bytes, std::size_t piece) {
  http::Decoder<Message> decoder(1 << 16, 1 << 16);
  std::string unread;
  return accepted([&] {
    while (!decoder.done()) {
      if (bytes.empty()) throw Error("the message is unfinished");
      unread += bytes.substr(0, piece);
      bytes.remove_prefix(std::min(piece, bytes.size()));
      decoder.feed(unread);  // This pauses after the header.
      decoder.feed(unread);
    }
    Message message = decoder.without_body();
    message.body = decoder.take_body();
    return message;
  });
}

bool same_request(const std::optional<http::Request>& a, const std::optional<http::Request>& b) {
  if (!a || !b) return !a && !b;
  return std::tie(a->method, a->path, a->query, a->token, a->body) ==
         std::tie(b->method, b->path, b->query, b->token, b->body);
}

void check_http(std::string_view bytes) {
  const auto request = decoded<http::Request>(bytes, bytes.size());
  require(same_request(request, decoded<http::Request>(bytes, 1 + bytes.size() % 7)),
          "a request is the same in any pieces");
  if (request) {
    const std::string again = encode_header(*request, "pool", request->token) + request->body;
    require(same_request(request, decoded<http::Request>(again, again.size())),
            "an encoded request is decoded as it was", again);
  }
  if (const auto response = decoded<http::Response>(bytes, bytes.size())) {
    refusal_message(*response);
  }
}

template <typename Decode, typename Encode>
void check_body(std::string_view json, const Decode& decode, const Encode& encode) {
  const auto once = accepted([&] { return encode(decode(json)); });
  if (!once) return;
  require(is_json(*once), "an encoded body is valid JSON", *once);
  require(accepted([&] { return encode(decode(*once)); }) == once,
          "an encoded body is decoded as it was", *once);
}

void check_bodies(std::string_view json) {
  using namespace protocol;
  if (!accepted([&] { return parse_json(json); })) return;
  const auto check = [&](const auto&... decode) {
    (check_body(json, decode, [](const auto& message) { return encode(message); }), ...);
  };
  check(decode_receipt, decode_cluster_status, decode_action, decode_action_report,
        decode_sync_request, decode_sync_reply, decode_accounts, decode_history,
        decode_usage_series, decode_booking_request);
  check_body(json, decode_ads, encode_ads);
  check_body(json, decode_submission, encode_submission);
  accepted([&] { return decode_summary(json); });
}

void check_word(std::string_view word) {
  require(config::parse_duration(word).value_or(0) >= 0, "a length of time is 0 or more");
  const auto megabytes = config::parse_size(word, config::SizeUnit::megabytes);
  require(megabytes.value_or(0) >= 0, "a size is 0 or more");
  if (const auto time = cli::parse_time(word)) {
    const std::string shown = cli::format_time(*time);
    const auto again = cli::parse_time(shown);
    require(again && cli::format_time(*again) == shown, "a time is read as it is shown", shown);
  }
  if (const auto taint = accepted([&] { return protocol::parse_taint(word); })) {
    require(protocol::parse_taint(to_string(*taint)) == *taint, "a taint is read as it is shown");
  }
  if (const auto address = accepted([&] { return http::parse_host_port(word); })) {
    require(http::parse_host_port(to_url(*address)) == *address,
            "an address is read as it is shown");
  }
  const std::string line = shortened(printable(word), 20);
  require(line == valid_utf8(line) && display_width(line) <= 20, "a cell fits its column", line);
}

void fuzz_messages(std::string_view input) {
  check_http(input);
  check_bodies(input);
  check_word(input);
}

const Target kMessagesTarget("messages", fuzz_messages);

}  // namespace
}  // namespace parley::fuzz
