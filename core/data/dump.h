#pragma once

#include "core/data/views.h"

namespace calotype {

/// Writes each sample as training will see it, unflipped and cropped at the centre: `<name>.png`,
/// `<name>.txt` and, if it has a mask, `<name>-masklabel.png`. References are `<name>-condlabel.png`,
/// `<name>-2-condlabel.png` and so on. A window is `<name>.mp4`, and the PNG its first frame. Subfolders are
/// kept. Members of an archive and frames or windows of a clip get their number, and several sources a folder
/// each.
void dump_samples(const Views& views, int channels, const fs::path& folder, const ReportProgress& progress);

}  // namespace calotype
