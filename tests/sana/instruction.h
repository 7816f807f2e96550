#pragma once

#include "core/base/paths.h"
#include "tests/support/workspace.h"

namespace calotype::test {

/// The text that Sana's authors put before every prompt. It is no part of the project.
inline fs::path authors_instruction(const std::string& extension = ".txt") {
  const auto shared = environment("CALOTYPE_SHARED");
  return (shared ? fs::path(*shared) : source_path("..") / "shared") / "model-prompts" /
         ("sana_instruction" + extension);
}

}  // namespace calotype::test

#define SKIP_WITHOUT_INSTRUCTION()                                                                      \
  if (!calotype::fs::exists(calotype::test::authors_instruction())) {                                   \
    GTEST_SKIP() << "It needs the instruction of Sana's authors, which is no part of the project, as "  \
                 << calotype::test::authors_instruction() << ". CALOTYPE_SHARED can name that folder."; \
  }
