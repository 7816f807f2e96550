#pragma once

#include "app/cli/command.h"

namespace calotype {

/// The scripts in packaging/completion run `calotype __complete WORD...` at each Tab.
inline constexpr const char* kCompletionRequest = "__complete";

/// What may stand in place of the last of `words`, which is still being typed. The first line says what else
/// the shell should offer: `files`, `folders` or `nothing`. Each other line is a word, a tab and its meaning.
std::string completions(std::list<Command>& commands, const std::vector<std::string>& words);

}  // namespace calotype
