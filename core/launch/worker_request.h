#pragma once

#include <optional>
#include <string>
#include <vector>

namespace calotype {

/// What `calotype` asks of `calotype-worker`: a command and named values, passed as arguments `name=value`.
/// Private to the two programs.
class WorkerRequest {
 public:
  explicit WorkerRequest(std::string command) : command_(std::move(command)) {}
  static WorkerRequest parse(const std::vector<std::string>& arguments);

  WorkerRequest& add(const std::string& name, const std::string& value);
  WorkerRequest& add_all(const std::string& name, const std::vector<std::string>& values);

  const std::string& command() const { return command_; }
  std::vector<std::string> all(const std::string& name) const;
  std::optional<std::string> find(const std::string& name) const;
  std::string get(const std::string& name) const { return find(name).value_or(""); }
  bool has(const std::string& name) const { return find(name).has_value(); }

  /// Turns this process into the worker. Returns only by throwing.
  [[noreturn]] void become_worker() const;

 private:
  std::string command_;
  std::vector<std::string> assignments_;
};

/// Turns this process into one of the programs that stand beside it. Returns only by throwing.
[[noreturn]] void become_program(const std::string& name, const std::vector<std::string>& arguments);

}  // namespace calotype
