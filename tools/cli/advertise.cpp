#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "classad/io/read.h"
#include "classad/support/text.h"
#include "collector/protocol.h"
#include "tools/cli/listing.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

struct AdvertiseOptions {
  PoolOptions pool;
  std::string file;
  bool changes = false;
  bool json = false;
};

std::vector<classad::Ad> machine_ads_in(const std::string& path) {
  classad::AdFile file = classad::read_ads(path);
  print_warnings(file.warnings);
  CellReader read(wall_clock());
  std::vector<classad::Ad> machines;
  for (std::size_t i = 0; i < file.ads.size(); ++i) {
    const std::string type = to_lower(read.text(file.ads[i], "MyType"));
    if (!type.empty() && type != "machine" && type != "slot") continue;
    if (read.text(file.ads[i], "Name").empty()) {
      throw Error({file.name, file.lines[i]}, "this ad has no Name; add one, such as \"slot1@n1\"");
    }
    machines.push_back(std::move(file.ads[i]));
  }
  if (machines.empty()) {
    throw Error({file.name}, "there are no machine ads; give what 'condor_status -long' prints");
  }
  return machines;
}

void run_advertise(const AdvertiseOptions& options) {
  // Keeps a large pool's ads within the limit on a request's size.
  constexpr std::size_t kAdsAtOnce = 2000;
  PoolClient pool(options.pool.endpoint());
  const std::vector<classad::Ad> machines = machine_ads_in(options.file);
  http::Request request{.method = "POST", .path = "/v1/slots"};
  if (options.changes) request.query["changes"] = "true";
  for (std::span<const classad::Ad> rest = machines; !rest.empty();) {
    const std::size_t count = std::min(rest.size(), kAdsAtOnce);
    request.body = protocol::encode_ads(rest.first(count));
    pool.send(request);
    rest = rest.subspan(count);
  }
  if (options.json) {
    return print_json(Json().begin_object().field("slots", machines.size()).end_object());
  }
  print(fmt::format("{} advertised.\n", count_of(machines.size(), "slot")));
}

}  // namespace

void add_advertise_command(Command& parley) {
  const auto options = std::make_shared<AdvertiseOptions>();
  Command command = parley.subcommand("advertise", "Add or update machine ads");
  command.text("FILE", options->file, "", "The ads; - is standard input", Need::required);
  command.flag("--changes", options->changes, "Each ad holds only its Name and what changed");
  command.flag("--json", options->json, "Print JSON");
  options->pool.add_to(command);
  command.on_run([options] { run_advertise(*options); });
  command.example("parley advertise machines.ads");
}

}  // namespace parley::cli
