// A file of ads, in any form, encoding or compression.

#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>

#include "classad/io/read.h"
#include "classad/io/write.h"
#include "classad/parse.h"
#include "tests/fuzz/target.h"

namespace parley::fuzz {
namespace {

using classad::Ad;
using classad::FileForm;

std::optional<std::vector<Ad>> ads_in(std::string_view text,
                                      const classad::ReadOptions& options = {.block_bytes = 4096}) {
  return accepted([&] { return classad::read_ads_from_text(text, "ads", options).ads; });
}

std::string gzipped(std::string_view text) {
  std::string packed;
  boost::iostreams::filtering_ostream out;
  out.push(boost::iostreams::gzip_compressor());
  out.push(boost::iostreams::back_inserter(packed));
  out << text;
  out.reset();
  return packed;
}

void check_written(const std::vector<Ad>& ads) {
  for (const FileForm form : {FileForm::long_form, FileForm::bracketed, FileForm::json}) {
    const auto text = accepted([&] { return format_ads(ads, form); });
    require(text || form != FileForm::bracketed, "the bracketed form carries everything");
    if (!text) continue;
    require(form != FileForm::json || is_json(*text), "JSON that is written is valid", *text);
    require(ads_in(*text) == ads, "written ads are read as they were", *text);
  }
  if (ads.empty()) return;
  const std::string last = format_ad(ads.back(), FileForm::bracketed);
  require(accepted([&] { return classad::parse_ad(last); }) == ads.back(),
          "the grammar agrees with the reader", last);
}

void fuzz_ads(std::string_view input) {
  const classad::ReadOptions in_one_block{.block_bytes = input.size() + 1};
  const auto ads = ads_in(input, in_one_block);
  require(ads_in(input, {.block_bytes = 1 + input.size() % 61}) == ads,
          "the size of blocks changes nothing");
  if (!ads) return;
  require(input.starts_with('\x1f') || ads_in(gzipped(input), in_one_block) == ads,
          "gzip changes nothing");
  check_written(*ads);
}

const Target kAdsTarget("ads", fuzz_ads);

}  // namespace
}  // namespace parley::fuzz
