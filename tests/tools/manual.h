#pragma once

#include <string>
#include <string_view>
#include <vector>

// Finds the examples in the README and the pages under docs/.
namespace parley::testing {

// Indented or fenced text. A line that ends in a backslash is joined to the next.
struct Example {
  std::string heading;
  std::vector<std::string> lines;

  std::string text() const;
};

// A line that begins with "$ ", and what the page shows below it.
struct Transcript {
  std::string command;
  std::vector<std::string> output;
};

// Their paths from the top of the source tree.
std::vector<std::string> manual_pages();

std::vector<Example> examples_in(std::string_view page);
// The first example that has this text. Throws if there is none.
Example example_with(std::string_view page, std::string_view text);
std::vector<Transcript> transcripts_in(std::string_view page);

}  // namespace parley::testing
