#include "collector/htcondor/seat/command_port.h"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include <sys/stat.h>
#include <unistd.h>

#include "collector/htcondor/seat/names.h"
#include "collector/htcondor/seat/this_host.h"
#include "collector/server/log.h"

namespace parley::seat {
namespace {

constexpr std::string_view kNameBehindSharedPort = "parley";

wire::Address behind_shared_port(const Settings& settings) {
  if (settings.shared_port_ad.empty() || settings.socket_folder.empty()) {
    throw Error(
        "the configuration has no LOCK, so the shared port cannot be found; give a number "
        "to --command-port");
  }
  const classad::AdFile file = classad::read_ads(settings.shared_port_ad);
  if (file.ads.empty()) throw Error({file.name}, "this holds no ad of condor_shared_port");
  return {wire::parse_address(live::text_in(file.ads.front(), names().my_address)).endpoints,
          std::string(kNameBehindSharedPort)};
}

std::filesystem::path socket_behind_shared_port(const Settings& settings) {
  return std::filesystem::path(settings.socket_folder) / kNameBehindSharedPort;
}

// What root has made would be closed to condor_shared_port, where that runs as another user.
void give_socket_to_shared_port(const Settings& settings) {
  struct stat its_ad {};
  if (geteuid() != 0 || stat(settings.shared_port_ad.c_str(), &its_ad) != 0) return;
  const std::filesystem::path socket = socket_behind_shared_port(settings);
  for (const std::filesystem::path& path : {socket.parent_path(), socket}) {
    if (lchown(path.c_str(), its_ad.st_uid, its_ad.st_gid) == 0) continue;
    throw Error({path},
                std::string("cannot open this to condor_shared_port: ") + std::strerror(errno));
  }
}

wire::ServerOptions port_options(const Options& options, const Steward& steward,
                                 std::vector<wire::Command> commands) {
  const Steward::SharedSettings settings = steward.settings();
  const auto authorise = [&steward](const wire::Peer& peer, wire::Level level) {
    return steward.settings()->authorisation.allows(level, peer.user, peer.ip,
                                                    system_name_service());
  };
  wire::ServerOptions port{.listen = {settings->own_address, options.command_port},
                           .settings = settings->security,
                           .commands = std::move(commands),
                           .authorise = authorise,
                           .log = server::log_warning};
  if (options.shared_port) {
    port.listen.host = "127.0.0.1";
    port.shared_port_socket = socket_behind_shared_port(*settings);
  } else if (port.listen.host.empty()) {
    port.listen.host = address_towards(wire::parse_address(options.collector).endpoints.at(0));
    if (port.listen.host.starts_with("127.") || port.listen.host == "::1") {
      server::log_warning(
          "only this host can send commands, as --pool names a loopback address; give the "
          "collector's public name, or --command-port shared");
    }
  }
  return port;
}

}  // namespace

CommandPort::CommandPort(const Options& options, const Steward& steward,
                         std::vector<wire::Command> commands)
    : shared_(options.shared_port ? behind_shared_port(*steward.settings()) : wire::Address()),
      server_(port_options(options, steward, std::move(commands))) {
  if (options.shared_port) give_socket_to_shared_port(*steward.settings());
}

std::string CommandPort::address() const {
  return to_string(shared_.endpoints.empty() ? wire::Address{{server_.endpoint()}} : shared_);
}

}  // namespace parley::seat
