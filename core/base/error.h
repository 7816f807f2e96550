#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>

namespace calotype {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;

/// Something that the user gave is wrong. The message names the file or key and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The system refused an operation on a file.
class IoError : public std::system_error {
 public:
  /// Reads "cannot <action> <path>: <the system's reason>".
  IoError(const std::string& action, const std::filesystem::path& path, int number)
      : std::system_error(number, std::generic_category(), "cannot " + action + " " + path.string()) {}
};

/// Whether an error means no room: a full disk, a spent quota or a limit on file size.
inline bool means_no_room(const std::error_code& code) {
  return code.value() == ENOSPC || code.value() == EDQUOT || code.value() == EFBIG;
}

}  // namespace calotype
