#include "tools/worker/process_tree.h"

#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "classad/support/text.h"
#include "tools/worker/system.h"

namespace parley::worker {
namespace {

// Its start, or nothing if the process is gone.
std::string read_process_file(pid_t process, std::string_view file) {
  const Descriptor in(
      open(fmt::format("/proc/{}/{}", process, file).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> text{};
  const ssize_t size = read(in.get(), text.data(), text.size());
  return size > 0 ? std::string(text.data(), size) : std::string();
}

pid_t process_id(std::string_view text) {
  pid_t id = 0;
  std::from_chars(text.data(), text.data() + text.size(), id);
  return id;
}

}  // namespace

std::vector<Process> list_processes() {
  enum Field { state, parent, session = 3, threads = 17 };
  std::vector<Process> processes;
  std::error_code code;
  for (std::filesystem::directory_iterator entry("/proc", code), end; entry != end;
       entry.increment(code)) {
    const pid_t id = process_id(entry->path().filename().native());
    if (id == 0) continue;
    // "id (name) fields...", where the name may hold anything.
    const std::string status = read_process_file(id, "stat");
    const std::size_t name_start = status.find('(') + 1;
    const std::size_t name_end = status.rfind(')');
    if (name_end == std::string::npos) continue;
    const auto fields = split_list(std::string_view(status).substr(name_end + 1), " ");
    // A process whose first thread alone has ended shows as a zombie too.
    if (fields.size() <= threads || (fields[state] == "Z" && fields[threads] == "1")) continue;
    processes.push_back({id, process_id(fields[parent]), process_id(fields[session]),
                         status.substr(name_start, name_end - name_start)});
  }
  return processes;
}

std::vector<pid_t> descendants_of(pid_t root, const std::vector<Process>& processes) {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const Process& process : processes) children[process.parent].push_back(process.id);
  std::vector<pid_t> found = std::exchange(children[root], {});
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const pid_t child : std::exchange(children[found[next]], {})) found.push_back(child);
  }
  return found;
}

std::vector<std::string> own_process_arguments(pid_t process) {
  // The first is the real user, whom a set-user-id program does not change.
  const std::string ours = fmt::format("\nUid:\t{}\t", getuid());
  if (read_process_file(process, "status").find(ours) == std::string::npos) return {};
  const std::string line = read_process_file(process, "cmdline");
  const auto arguments = split_list(line, std::string_view("\0", 1));
  return {arguments.begin(), arguments.end()};
}

}  // namespace parley::worker
