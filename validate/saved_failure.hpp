// Keeping a wrong output, with all that it takes to look into it.
#pragma once

#include <filesystem>

#include "validate/answer_key.hpp"

namespace assay {

// As a case folder with expected/ and bound/. `result` gets its place, or why it was not saved.
void save_failure(const std::filesystem::path& folder, AnswerKey& key, const Arrays& outputs,
                  CaseResult& result);

}  // namespace assay
