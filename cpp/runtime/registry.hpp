// Parts that are chosen by name. Each registers itself, in the file that defines it.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace lanewise {

// A part's named settings. Python checks their ranges, and leaves out those that are None.
class Options {
 public:
  using Values = std::map<std::string, std::variant<double, std::vector<float>>>;

  Options(Values values = {}) : values_(std::move(values)) {}

  float number(const std::string& name) const { return static_cast<float>(get<double>(name)); }
  float number(const std::string& name, float fallback) const {
    return values_.contains(name) ? number(name) : fallback;
  }
  const std::vector<float>& numbers(const std::string& name) const {
    return get<std::vector<float>>(name);
  }

  // A whole number from 1 to `most`, for sizes on which the part's memory depends.
  int count(const std::string& name, int most) const {
    const double value = get<double>(name);
    if (value >= 1 && value <= most) return static_cast<int>(value);
    throw std::invalid_argument(name + " must be from 1 to " + std::to_string(most));
  }

 private:
  template <class Value>
  const Value& get(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end() || !std::holds_alternative<Value>(found->second)) {
      throw std::invalid_argument("it needs the option '" + name + "'");
    }
    return std::get<Value>(found->second);
  }

  Values values_;
};

// Defining a Registered<Function> at namespace scope adds a function to those of its type.
template <class Function>
class Registered {
 public:
  Registered(const char* name, Function* function) { all().emplace(name, function); }

  static Function& find(const std::string& name) {
    const auto found = all().find(name);
    if (found == all().end()) throw std::invalid_argument("the core has no '" + name + "'");
    return *found->second;
  }

  static std::vector<std::string> names() {
    std::vector<std::string> names;
    for (const auto& entry : all()) names.push_back(entry.first);
    return names;
  }

 private:
  static std::map<std::string, Function*>& all() {
    static std::map<std::string, Function*> functions;
    return functions;
  }
};

}  // namespace lanewise
