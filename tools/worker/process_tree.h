#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

// The processes of this host, as /proc shows them.
namespace parley::worker {

struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  pid_t session = 0;
  std::string name;
};

// Leaves out those that have ended and only wait to be reaped.
std::vector<Process> list_processes();

// Parents come before their children.
std::vector<pid_t> descendants_of(pid_t root, const std::vector<Process>& processes);

// Empty if the process is gone, or belongs to another user than this one.
std::vector<std::string> own_process_arguments(pid_t process);

}  // namespace parley::worker
