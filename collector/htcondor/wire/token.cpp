#include "collector/htcondor/wire/token.h"

#include <boost/json/parse.hpp>

#include "classad/io/scan.h"
#include "classad/support/text.h"
#include "collector/htcondor/wire/crypto.h"
#include "config/macro/host.h"

namespace parley::wire {
namespace {

namespace json = boost::json;

constexpr std::size_t kLargestTokenFile = std::size_t{1} << 20;

[[noreturn]] void refuse_token() {
  throw Error("this is not an IDTOKEN; make one with condor_token_create");
}

json::object token_part(std::string_view base64) {
  const std::optional<Secret> text = from_base64(base64);
  if (!text) refuse_token();
  boost::system::error_code fault;
  json::value part = json::parse(text->reveal(), fault);
  if (fault || !part.is_object()) refuse_token();
  return std::move(part.get_object());
}

std::string string_claim(const json::object& part, std::string_view name) {
  const json::value* value = part.if_contains(name);
  if (value == nullptr) return {};
  if (!value->is_string() || value->get_string().find('\0') != json::string::npos) refuse_token();
  return std::string(value->get_string());
}

std::optional<std::int64_t> time_claim(const json::object& part, std::string_view name) {
  const json::value* value = part.if_contains(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_int64()) refuse_token();
  return value->get_int64();
}

std::optional<classad::Value> scalar_of(const json::value& value) {
  if (value.is_string()) return classad::Value::string(value.get_string());
  if (value.is_int64()) return classad::Value::integer(value.get_int64());
  if (value.is_double()) return classad::Value::real(value.get_double());
  if (value.is_bool()) return classad::Value::boolean(value.get_bool());
  return std::nullopt;
}

Token parse_token(std::string_view line) {
  const std::size_t dot = line.rfind('.');
  std::optional<Secret> signature = from_base64(line.substr(dot + 1));
  if (dot == line.npos || !signature || signature->empty()) refuse_token();
  Token token{parse_claims(line.substr(0, dot)), std::move(*signature)};
  if (token.claims.algorithm == "HS256" && token.signature.reveal().size() != Sha256::kBytes) {
    throw Error("this token's signature has the wrong length; copy the whole token again");
  }
  return token;
}

}  // namespace

Claims parse_claims(std::string_view text) {
  const std::size_t dot = text.find('.');
  if (dot == text.npos) refuse_token();
  const json::object header = token_part(text.substr(0, dot));
  const json::object payload = token_part(text.substr(dot + 1));
  Claims claims{.text = std::string(text),
                .algorithm = string_claim(header, "alg"),
                .key_name = string_claim(header, "kid"),
                .issuer = string_claim(payload, "iss"),
                .subject = string_claim(payload, "sub"),
                .id = string_claim(payload, "jti"),
                .scope = string_claim(payload, "scope"),
                .issued = time_claim(payload, "iat"),
                .expires = time_claim(payload, "exp"),
                .is_capability = payload.contains("cap") && payload.at("cap") != false};
  if (claims.key_name.empty() || claims.issuer.empty() || claims.id.empty()) refuse_token();
  for (const json::key_value_pair& claim : payload) {
    if (auto value = scalar_of(claim.value())) claims.all.emplace_back(claim.key(), *value);
  }
  return claims;
}

std::vector<Token> parse_tokens(std::string_view text, const std::string& file_name) {
  std::vector<Token> tokens;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string_view line = classad::io::strip_line(text.substr(0, end));
    text.remove_prefix(end);
    if (line.empty() || line.starts_with('#')) continue;
    try {
      tokens.push_back(parse_token(line));
    } catch (const Error& error) {
      throw Error({file_name, number}, error.what());
    }
  }
  if (tokens.empty()) {
    throw Error({file_name}, "there is no token here; make one with condor_token_create");
  }
  return tokens;
}

std::vector<Token> read_tokens(const std::string& path) {
  const auto text = config::system_host().read_file(path, kLargestTokenFile);
  if (text) return parse_tokens(*text, path);
  // Every token begins so, and must not be shown as if it were a file's name.
  if (path.find("eyJ") != std::string::npos)
    throw Error("give the name of a token's file, not the token itself");
  throw Error({path}, "there is no such file of tokens");
}

}  // namespace parley::wire
