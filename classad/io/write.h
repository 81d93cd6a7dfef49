#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "classad/ad.h"
#include "classad/io/form.h"

// Ads as condor_q prints them, with attributes in order of name. Reading the text gives equal ads.
//
// The long form cannot carry an empty ad, a name that needs quotes, a line break in a string or
// some uses of the backslash, and JSON cannot carry a name that is not UTF-8. These throw Error.
namespace parley::classad {

// One ad, without what would separate it from the next. Only the long form ends in a line break.
std::string format_ad(const Ad& ad, FileForm form);

// A whole file, passed to `sink` an ad at a time.
void write_ads(std::span<const Ad> ads, FileForm form,
               const std::function<void(std::string_view)>& sink);
std::string format_ads(std::span<const Ad> ads, FileForm form);

}  // namespace parley::classad
