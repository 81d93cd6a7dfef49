#include <cstdint>

#include "tests/fuzz/target.h"

// libFuzzer calls this in a program that has one target.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  parley::fuzz::Target::all().begin()->second({reinterpret_cast<const char*>(data), size});
  return 0;
}
