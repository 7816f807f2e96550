#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace calotype {

struct FetchProgress {
  std::string file;  ///< owner/name/path
  uint64_t done = 0;
  uint64_t total = 0;
};

struct FetchOptions {
  /// Called as bytes arrive. A file that is cached reports nothing.
  std::function<void(const FetchProgress&)> on_progress;
  /// Asked about once a second or more. What has arrived is kept for the next time.
  std::function<bool()> cancelled;
  /// "fp16" or "bf16": taken in the place of the plain weights where a model has both.
  std::string variant;
  /// Files, and subfolders such as "vae" with their config and weights, that are fetched too where the model
  /// has them.
  std::vector<std::string> parts;
  /// Of a pipeline, the only components that are fetched; empty for all.
  std::vector<std::string> components;
};

/// FetchOptions::cancelled said so.
class FetchCancelled : public std::runtime_error {
 public:
  FetchCancelled() : std::runtime_error("the download was stopped; it will continue where it left off") {}
};

/// The network or the server failed. Nothing is wrong with the name, and a later try may work.
class HubUnreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace calotype
