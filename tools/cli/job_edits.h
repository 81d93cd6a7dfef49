#pragma once

#include <span>
#include <string>

#include "classad/ad.h"
#include "classad/support/error.h"

namespace parley::cli {

// What `parley edit` sets: "NAME=VALUE", or "NAME VALUE" as condor_qedit takes them. The usual
// attributes may also be named, and their amounts written, as in a submit file.
classad::Ad parse_edits(std::span<const std::string> words, Warnings& warnings);

}  // namespace parley::cli
