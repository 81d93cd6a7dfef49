// fuzz_replay FOLDER runs each target on the files in FOLDER/TARGET. It needs no libFuzzer.

#include <filesystem>

#include <fmt/core.h>

#include "tests/fuzz/target.h"
#include "tests/support/scratch.h"

int main(int argc, char** argv) {
  namespace fs = std::filesystem;
  parley::fuzz::require(argc == 2, "usage: fuzz_replay FOLDER");
  for (const auto& [name, run] : parley::fuzz::Target::all()) {
    const fs::path folder = fs::path(argv[1]) / name;
    parley::fuzz::require(!fs::is_empty(folder), "every target has inputs", name);
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
      fmt::print(stderr, "{}\n", file.path().string());
      run(parley::testing::contents_of(file));
    }
  }
}
