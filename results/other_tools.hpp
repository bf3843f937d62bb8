// Recognising the JSON of benchmark tools that assay does not read.
#pragma once

#include "formats/json.hpp"

namespace assay {

// Throws InputError, naming the tool, if the document is one of theirs.
void refuse_other_tools(const Json& document);

}  // namespace assay
