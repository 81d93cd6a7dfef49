#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// ClassAds and configuration ignore the case of ASCII letters alone, whatever the locale.
namespace parley {

constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

std::string to_lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
bool starts_with_ignoring_case(std::string_view text, std::string_view prefix);
// Negative, zero or positive, as strcasecmp.
int compare_ignoring_case(std::string_view a, std::string_view b);

std::string_view trim(std::string_view text);

// The trimmed, non-empty parts between any of the separators.
std::vector<std::string_view> split_list(std::string_view text,
                                         std::string_view separators = ", \t\r\n");

// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string_view> nearest(std::string_view word,
                                        std::span<const std::string_view> candidates);

}  // namespace parley
