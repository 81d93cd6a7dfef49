// reload and token.
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/cli/output.h"
#include "tools/cli/pool_client.h"
#include "tools/cli/pool_options.h"
#include "tools/cli/table.h"

namespace parley::cli {
namespace {

struct AdminOptions {
  PoolOptions pool;
  std::string subject;  // a user, or a token's id
  std::vector<std::string> roles;
  bool json = false;
};

std::string roles_of(const boost::json::value& token) {
  std::vector<std::string> roles;
  for (const auto& role : token.at("roles").as_array()) roles.push_back(reply_text(role));
  return fmt::format("{}", fmt::join(roles, ","));
}

std::string time_or_dash(const boost::json::value& time) {
  return time.is_number() ? format_time(time.to_number<std::int64_t>()) : "-";
}

void run_reload(const AdminOptions& options) {
  const std::string reply = PoolClient(options.pool.endpoint()).post("/v1/reload");
  if (options.json) return print_reply(reply);
  const boost::json::value result = parse_reply(reply);
  Warnings warnings;
  for (const auto& text : result.at("warnings").as_array())
    warnings.push_back({{}, reply_text(text)});
  print_warnings(warnings);
  print("The new configuration is in force.\n");
}

void create_token(const AdminOptions& options) {
  Json body;
  body.begin_object()
      .field("user", options.subject)
      .field("roles", options.roles.empty() ? std::vector<std::string>{"user"} : options.roles)
      .end_object();
  const std::string reply = PoolClient(options.pool.endpoint()).post("/v1/tokens", body.text());
  if (options.json) return print_reply(reply);
  const boost::json::value token = parse_reply(reply);
  print(reply_text(token.at("token")) + "\n");
  print_message(fmt::format("made token {} for {} ({}); keep it, as it is not shown again",
                            reply_text(token.at("id")), options.subject, roles_of(token)));
}

void list_tokens(const AdminOptions& options) {
  const std::string reply = PoolClient(options.pool.endpoint()).get("/v1/tokens");
  if (options.json) return print_reply(reply);
  Table table({{"ID", Cells::whole_text},
               {"USER"},
               {"ROLES"},
               {"CREATED", Cells::whole_text},
               {"REVOKED", Cells::whole_text}});
  const boost::json::value tokens = parse_reply(reply);
  for (const auto& token : tokens.as_array()) {
    table.add_row({reply_text(token.at("id")), reply_text(token.at("user")), roles_of(token),
                   time_or_dash(token.at("created")), time_or_dash(token.at("revoked"))});
  }
  print_table(table);
}

void revoke_token(const AdminOptions& options) {
  const std::string reply =
      PoolClient(options.pool.endpoint())
          .send({.method = "DELETE", .path = "/v1/tokens/" + options.subject});
  if (options.json) return print_reply(reply);
  print(fmt::format("Token {} is revoked.\n", options.subject));
}

}  // namespace

void add_admin_commands(Command& parley) {
  const auto options = std::make_shared<AdminOptions>();
  const auto finish = [options](Command command, void (*run)(const AdminOptions&),
                                const std::string& example) {
    command.flag("--json", options->json, "Print JSON");
    options->pool.add_to(command);
    command.on_run([options, run] { run(*options); });
    command.example(example);
  };
  finish(parley.subcommand("reload", "Have the server read its configuration again"), run_reload,
         "parley reload");

  Command token = parley.subcommand("token", "Create, list and revoke tokens");
  token.example("parley token create ana");
  Command create = token.subcommand("create", "Print a new token");
  create.text("USER", options->subject, "", "Whom it stands for", Need::required);
  create.texts("--role", options->roles, "ROLE",
               "user (the default), worker or admin; may be repeated");
  finish(create, create_token, "parley token create n1 --role worker");
  finish(token.subcommand("list", "List the tokens, without their secrets"), list_tokens,
         "parley token list");
  Command revoke = token.subcommand("revoke", "Make a token useless at once");
  revoke.text("ID", options->subject, "", "As 'parley token list' shows it", Need::required);
  finish(revoke, revoke_token, "parley token revoke 3");
}

}  // namespace parley::cli
