#include "core/nn/module.h"

namespace calotype {

std::vector<NamedParameter> Module::parameters() {
  std::vector<NamedParameter> found;
  collect("", found);
  return found;
}

int64_t Module::parameter_count() {
  int64_t count = 0;
  for (const auto& [name, parameter] : parameters()) {
    if (!parameter->is_buffer) count += element_count(parameter->shape).value();
  }
  return count;
}

std::vector<std::pair<std::string, Module*>> Module::descendants() {
  std::vector<std::pair<std::string, Module*>> found;
  for (auto& [name, child] : children_) {
    found.emplace_back(name, child.get());
    const std::string prefix = name + ".";
    for (const auto& [path, module] : child->descendants()) found.emplace_back(prefix + path, module);
  }
  return found;
}

void Module::unload() {
  for (const auto& [name, parameter] : parameters()) parameter->value.reset();
}

void Module::keep_in_fp32() {
  for (const auto& [name, parameter] : parameters()) parameter->stays_fp32 = true;
}

std::vector<Module*> Module::blocks() {
  if (is_block_) return {this};
  std::vector<Module*> found;
  for (auto& [name, child] : children_) {
    for (Module* block : child->blocks()) found.push_back(block);
  }
  return found;
}

Parameter& Module::add_parameter(std::string name, Shape shape, Init init) {
  return parameters_.emplace_back(std::move(name), Parameter{std::move(shape), init}).second;
}

Parameter& Module::add_buffer(std::string name, Shape shape, Init init) {
  Parameter& buffer = add_parameter(std::move(name), std::move(shape), init);
  buffer.is_buffer = true;
  return buffer;
}

void Module::collect(const std::string& prefix, std::vector<NamedParameter>& found) {
  for (auto& [name, parameter] : parameters_) found.push_back({prefix + name, &parameter});
  for (auto& [name, child] : children_) child->collect(prefix + name + ".", found);
}

}  // namespace calotype
