#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace boost::json {
class value;
}

// The files of this folder, and Chart.js, which the build puts inside the program.
namespace parley::pages {

// By its name without folders, such as "style.css".
std::optional<std::string_view> find_file(std::string_view name);

// One HTML file that needs, and may load, nothing else. It holds the shared style and scripts, then
// `data` as the constant DATA, then the named scripts, which fill its empty <body>.
std::string standalone_page(std::string_view title, const boost::json::value& data,
                            std::initializer_list<std::string_view> scripts);

}  // namespace parley::pages
