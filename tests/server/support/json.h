// Reading JSON replies in tests. Asking for what is not there throws, which fails the test.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace skewscope::test {

class Json {
 public:
  static Json parse(const std::string& text);

  Json operator[](const std::string& key) const;
  Json at(std::size_t position) const { return items().at(position); }
  bool has(const std::string& key) const;
  std::vector<Json> items() const;
  std::size_t size() const { return items().size(); }

  // One member's text from each item of an array.
  std::vector<std::string> texts_of(const std::string& key) const;

  bool is_null() const;
  bool flag() const;
  std::int64_t number() const;
  double real() const;
  std::string text() const;

 private:
  struct Place;
  explicit Json(std::shared_ptr<const Place> place) : place_(std::move(place)) {}

  std::shared_ptr<const Place> place_;
};

}  // namespace skewscope::test
