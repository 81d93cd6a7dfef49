#pragma once

#include "config/macro/interpreter.h"

namespace parley::config {

// Reads the files of LOCAL_CONFIG_DIR, then LOCAL_CONFIG_FILE, then any folder that those have
// newly named. What is missing earns a warning, since configurations get copied to other hosts.
// A dump already holds what its own host's local files said, so nothing is read after one.
void read_local_files(Interpreter& interpreter, Expander expander, Warnings& warnings);

}  // namespace parley::config
