#pragma once

#include <string>
#include <vector>

#include "core/config/family_spec.h"
#include "core/remote/session.h"

// Turning a config of this machine's into one for a host.
namespace calotype {

/// The same families, with the host asked which of them a model belongs to: the model may be only there.
Catalog catalog_of(Session& session, const Catalog& catalog);

/// The settings that were given, as YAML for a host. A path under the home folder comes to mean the same
/// place under the host's, and any other names itself. With `copies_data`, datasets and masks name their
/// copies.
std::string config_for_host(const Settings& settings, const Session& session, bool copies_data);

/// Has the host read the config and look for its files. Throws InputError, naming this machine's file and
/// line. Keys in `excused` may name what is not there.
void check_on_host(Session& session, const Settings& settings, const std::string& config,
                   const std::vector<std::string>& excused);

/// The keys that name datasets or their masks.
const std::vector<std::string>& dataset_keys();
/// Throws InputError unless they can all be copied.
void check_data_can_be_copied(const Settings& settings);
/// Makes the host's copies like the originals, sending only what differs. Progress goes to standard error.
void copy_data(Session& session, const Settings& settings);

}  // namespace calotype
