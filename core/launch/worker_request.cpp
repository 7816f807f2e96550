#include "core/launch/worker_request.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"

namespace calotype {

WorkerRequest WorkerRequest::parse(const std::vector<std::string>& arguments) {
  WorkerRequest request(arguments.empty() ? "" : arguments.front());
  if (!arguments.empty()) request.assignments_.assign(arguments.begin() + 1, arguments.end());
  return request;
}

WorkerRequest& WorkerRequest::add(const std::string& name, const std::string& value) {
  assignments_.push_back(name + "=" + value);
  return *this;
}

WorkerRequest& WorkerRequest::add_all(const std::string& name, const std::vector<std::string>& values) {
  for (const std::string& value : values) add(name, value);
  return *this;
}

std::vector<std::string> WorkerRequest::all(const std::string& name) const {
  std::vector<std::string> values;
  for (const std::string& assignment : assignments_) {
    if (assignment.starts_with(name + "=")) values.push_back(assignment.substr(name.size() + 1));
  }
  return values;
}

std::optional<std::string> WorkerRequest::find(const std::string& name) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

void WorkerRequest::become_worker() const {
  std::vector<std::string> arguments = {command_};
  arguments.insert(arguments.end(), assignments_.begin(), assignments_.end());
  become_program("calotype-worker", arguments);
}

void become_program(const std::string& name, const std::vector<std::string>& arguments) {
  const fs::path program = sibling_program(name);
  std::vector<const char*> words = {program.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  ::execv(program.c_str(), const_cast<char* const*>(words.data()));
  throw IoError("start", program, errno);
}

}  // namespace calotype
