#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// TensorBoard's event files. Each function gives one whole record: a framed `Event` protocol buffer.
// Times are Unix seconds.
namespace calotype::tfevents {

/// Every file starts with this.
std::string version_record(double time);
/// Tells readers to forget what they have read from `first_step` on.
std::string restart_record(double time, int64_t first_step);

/// The values of one step.
class Summary {
 public:
  /// The format holds 32 bits.
  void add_scalar(std::string_view tag, double value);
  /// Adds nothing if the bytes are no PNG.
  void add_picture(std::string_view tag, std::string_view png);

  bool empty() const { return values_.empty(); }
  std::string record(double time, int64_t step) const;

 private:
  std::string values_;
};

}  // namespace calotype::tfevents
