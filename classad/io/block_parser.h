#pragma once

#include <cstddef>
#include <vector>

#include "classad/io/ad_table.h"
#include "classad/io/block.h"
#include "classad/io/expression_cache.h"

namespace parley::classad::io {

// A block's ads. Lines and locations count from the block's start, as do those of an Error.
struct ParsedBlock {
  std::vector<Ad> ads;
  std::vector<std::size_t> lines;
  Warnings warnings;
  Location end;
};

// Each takes an empty table and, unless it throws, leaves it empty.
ParsedBlock parse_long_block(const Block& block, AdTable& table, ExpressionCache& expressions);
ParsedBlock parse_enclosed_block(const Block& block, FileForm form, AdTable& table,
                                 ExpressionCache& expressions);

}  // namespace parley::classad::io
