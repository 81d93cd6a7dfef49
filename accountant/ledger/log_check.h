#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace parley::accountant {

// SQLite takes the first bad frame of a write-ahead log for its end, drops the commits after it in
// silence, and writes over them. Returns the length of the sound part, if that would happen. A
// power cut may tear the last transaction, so a fault there is no damage.
std::optional<std::uintmax_t> find_damage_in_log(const std::string& log);

}  // namespace parley::accountant
