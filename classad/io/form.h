#pragma once

namespace parley::classad {

// The forms of an ad file, as HTCondor's tools print them with -long, -long:new and -json.
enum class FileForm { long_form, bracketed, json };

}  // namespace parley::classad
