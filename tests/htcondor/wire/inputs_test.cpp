#include <catch2/catch.hpp>

#include "collector/htcondor/wire/sessions.h"
#include "collector/htcondor/wire/signing_keys.h"
#include "config/configuration.h"
#include "tests/htcondor/wire/minting.h"
#include "tests/support/scratch.h"

namespace parley::wire {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

Settings settings_from(std::string_view text, Warnings& warnings) {
  return read_settings(config::Configuration::from_text(text, warnings), warnings);
}

TEST_CASE("addresses are read as people and ads give them") {
  const auto [text, meaning] = GENERATE(table<std::string, std::string>({
      {"cm.example.org", "<cm.example.org:9618?noUDP>"},
      {" cm:1234?sock=collector\n", "<cm:1234?noUDP&sock=collector>"},
      {"[::1]", "<[::1]:9618?noUDP>"},
      {"<10.0.0.1:9618?addrs=10.0.0.1-9618&alias=a.example.org&noUDP&sock=schedd_12_ab%2Dc>",
       "<10.0.0.1:9618?noUDP&sock=schedd_12_ab-c>"},
      {"<10.0.0.1:5?addrs=[2001-db8--7]-6+10.0.0.1-5>",
       "<10.0.0.1:5?addrs=10.0.0.1-5+[2001-db8--7]-6&noUDP>"},
  }));
  CHECK(to_string(parse_address(text)) == meaning);
  CHECK(parse_address(meaning) == parse_address(text));
}

TEST_CASE("a bad address is refused with its cause") {
  const auto [text, complaint] = GENERATE(table<std::string, std::string>({
      {"", "write HOST:PORT"},
      {"cm:0", "from 1 to 65535"},
      {"cm:65536", "from 1 to 65535"},
      {"https://cm:9618", "write HOST:PORT"},
      {"::1", "square brackets"},
      {"[::1", "square brackets"},
      {"<cm:1", "write HOST:PORT"},
      {"cm1, cm2", "one host, not a list"},
      {"cm?sock=../x", "not a name"},
      {"cm?sock=%4", "lacks its digits"},
      {"<cm:1>#1#2#hidden", "\"<cm:1>\" is not"},
  }));
  CHECK_THROWS_WITH(parse_address(text), Contains(complaint));
}

TEST_CASE("a daemon behind CCB is reached only from its own network") {
  const Address address = parse_address(
      "<192.0.2.1:9?CCBID=192.0.2.9:9618%23101&PrivNet=lab&PrivAddr=%3c10.0.0.1:7%3e>");
  CHECK(reachable_endpoints(address, "lab") == std::vector<Endpoint>{{"10.0.0.1", 7}});
  CHECK_THROWS_WITH(reachable_endpoints(address, "office"), Contains("only CCB reaches it"));
}

TEST_CASE("a level's knobs come before the defaults") {
  Warnings warnings;
  const Settings settings = settings_from(R"(
      SEC_DEFAULT_AUTHENTICATION = required
      SEC_READ_AUTHENTICATION = Optional
      NEGOTIATOR.SEC_DAEMON_ENCRYPTION = REQUIRED
      SEC_DEFAULT_AUTHENTICATION_METHODS = ssl, idtokens
      SEC_CLIENT_SESSION_DURATION = 10 * 60
      SEC_TOKEN_MAX_AGE = -1
      ALLOW_CLIENT = */*.example.org
      NEGOTIATOR.ALLOW_CLIENT = *
      DENY_CLIENT = */10.0.0.1
      NEGOTIATOR.DENY_CLIENT =
      UID_DOMAIN = example.org
      ETC = /etc/pool)",
                                          warnings);
  CHECK(warnings.empty());
  CHECK(settings.client.authentication == Need::required);
  CHECK(settings.client.methods == Words{"SSL", "TOKEN"});
  CHECK(settings.client.session_duration.count() == 600);
  CHECK(settings.policy(Level::read).authentication == Need::optional);
  CHECK(settings.policy(Level::write).encryption == Need::optional);
  CHECK(settings.policy(Level::advertise_schedd).encryption == Need::required);
  CHECK(settings.trust_domain == "example.org");
  CHECK(settings.pool_key_file == "/etc/pool/passwords.d/POOL");
  CHECK_FALSE(settings.token_max_age);
}

TEST_CASE("a configuration that needs what Parley lacks is refused by name") {
  const auto [text, complaint] = GENERATE(table<std::string, std::string>({
      {"SEC_DEFAULT_AUTHENTICATION = REQUIRED\nSEC_CLIENT_AUTHENTICATION_METHODS = KERBEROS",
       "KERBEROS"},
      {"SEC_DEFAULT_CRYPTO_METHODS = BLOWFISH, 3DES", "BLOWFISH, 3DES"},
      {"SEC_WRITE_INTEGRITY = always", "write REQUIRED, PREFERRED, OPTIONAL or NEVER"},
      {"SEC_DEFAULT_SESSION_LEASE = 1h", "SEC_DEFAULT_SESSION_LEASE"},
      {"ALLOW_CLIENT = */*.example.org", "set NEGOTIATOR.ALLOW_CLIENT = *"},
      {"DENY_CLIENT = */10.0.0.1", "set NEGOTIATOR.DENY_CLIENT empty"},
  }));
  Warnings warnings;
  CHECK_THROWS_WITH(settings_from(text, warnings), Contains(complaint));
}

TEST_CASE("a level that nobody could reach is a warning") {
  Warnings warnings;
  settings_from("SEC_DEFAULT_AUTHENTICATION = REQUIRED\nSEC_DAEMON_AUTHENTICATION_METHODS = SSL",
                warnings);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0].message, Contains("SEC_DAEMON_AUTHENTICATION_METHODS") && Contains("SSL"));
}

TEST_CASE("a file of tokens may be saved in any way") {
  const std::string token = mint({{"POOL", Secret("key")}}, "ana@example.org");
  const std::vector<Token> tokens =
      parse_tokens("\xef\xbb\xbf# ours\r\n\r\n  " + token + " \r\n" + token, "f");
  REQUIRE(tokens.size() == 2);
  CHECK(tokens[0].claims.subject == "ana@example.org");
  CHECK(tokens[0].signature == tokens[1].signature);
}

TEST_CASE("a bad token is refused by line, and never quoted") {
  const std::string token = mint({{"POOL", Secret("key")}}, "ana@example.org");
  const std::string twice = token + "." + token;
  const std::string refusal = "f:2: this is not an IDTOKEN; make one with condor_token_create";
  for (const std::string& line :
       {token.substr(1), token.substr(0, token.rfind('.') + 1), twice, "TOKEN=" + token,
        std::string("e30.e30.AAAA"), std::string("password")}) {
    CHECK_THROWS_WITH(parse_tokens("\n" + line, "f"), refusal);
  }
  CHECK_THROWS_WITH(parse_tokens(token.substr(0, token.size() - 4), "f"), Contains("wrong length"));
  CHECK_THROWS_WITH(parse_tokens("# none\n", "f"), Contains("no token here"));
  CHECK_THROWS_WITH(read_tokens(token), "give the name of a token's file, not the token itself");
  CHECK_THROWS_WITH(read_tokens(testing::Scratch().path("absent")), Contains("no such file"));
}

TEST_CASE("a scope gives its levels and those that they imply") {
  CHECK(scope_allows("", Level::administrator));
  CHECK(scope_allows("condor:/READ condor:/DAEMON", Level::write));
  CHECK(scope_allows("condor:/ADVERTISE_STARTD", Level::read));
  CHECK_FALSE(scope_allows("condor:/DAEMON", Level::administrator));
  CHECK_FALSE(scope_allows("condor:/READ", Level::write));
  CHECK_FALSE(scope_allows("condor:/UNHEARD_OF", Level::read));
}

TEST_CASE("a capability holds a session only with AES, and for its commands") {
  const auto within = [](const std::string& rest) {
    return session_within(Secret("<[::1]:9>#1#2" + rest), 416);
  };
  const auto session = within(R"(#[CryptoMethods="3DES";CryptoMethodsList="AES.3DES";]key)");
  REQUIRE(session);
  CHECK(session->id == "<[::1]:9>#1#2");
  CHECK(within(R"(#[CryptoMethods="AES";ValidCommands="60,416"]key)"));
  CHECK_FALSE(within(R"(#[CryptoMethods="AES";ValidCommands="60"]key)"));
  CHECK_FALSE(within(R"(#[CryptoMethods="BLOWFISH"]key)"));
  CHECK_FALSE(within(R"(#[CryptoMethods="AES"])"));
  CHECK_FALSE(within("#key"));
}

TEST_CASE("sessions lapse with age or disuse, and the idlest makes room") {
  Sessions sessions(2);
  sessions.keep("a", {.commands = {1}, .expires = 100, .lease = 40}, 0);
  sessions.keep("b", {.commands = {1}, .lease = 40}, 0);
  CHECK_FALSE(sessions.use("a", 2, 30));
  CHECK(sessions.use("a", 1, 30));
  CHECK(sessions.use("a", 1, 60));
  CHECK_FALSE(sessions.use("b", 1, 60));
  sessions.keep("c", {.commands = {1}}, 70);
  CHECK(sessions.use("a", 1, 90));
  sessions.keep("d", {.commands = {1}}, 91);
  CHECK_FALSE(sessions.use("c", 1, 92));
  CHECK(sessions.use("a", 1, 99));
  CHECK_FALSE(sessions.use("a", 1, 100));
}

}  // namespace
}  // namespace parley::wire
