#pragma once

#include "core/data/sources/collector.h"

namespace calotype {

/// Recognises each source, decodes all that is new in it, numbers the classes and sets validation samples
/// aside. Time and memory are linear in the number of files. A file that cannot be used is listed with its
/// reason; InputError is thrown if a source is missing, ambiguous or has no usable sample.
Scan scan_sources(const ScanOptions& options);

}  // namespace calotype
