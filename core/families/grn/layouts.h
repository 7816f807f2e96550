#pragma once

#include "core/train/model.h"

// Models on disk: the authors' files, and our exports, which are those with a few more beside them.
namespace calotype::grn {

inline constexpr int64_t kPublishedTextTokens = 512;

ModelSource open_layout(const fs::path& path);
void write_layout(const ModelSource& source, const ExportTarget& target);

}  // namespace calotype::grn
