#include "tests/server/support/json.h"

#include <simdjson.h>

#include <stdexcept>

namespace skewscope::test {

struct Json::Place {
  std::shared_ptr<const simdjson::dom::parser> document;
  simdjson::dom::element value;
  std::string path;

  template <class T>
  T as(const std::string& wanted) const {
    T result{};
    if (value.get(result) != simdjson::SUCCESS) throw std::runtime_error("JSON: " + path + " is not " + wanted);
    return result;
  }
  Json child(simdjson::dom::element inner, const std::string& step) const {
    return Json(std::make_shared<Place>(Place{document, inner, path + "/" + step}));
  }
};

Json Json::parse(const std::string& text) {
  const auto document = std::make_shared<simdjson::dom::parser>();
  simdjson::dom::element root;
  if (document->parse(text).get(root) != simdjson::SUCCESS)
    throw std::runtime_error("not JSON: " + text.substr(0, 200));
  return Json(std::make_shared<Place>(Place{document, root, text.substr(0, 200) + " at "}));
}

bool Json::has(const std::string& key) const { return place_->value[key].error() == simdjson::SUCCESS; }

Json Json::operator[](const std::string& key) const {
  if (!has(key)) throw std::runtime_error("JSON: " + place_->path + " has no " + key);
  return place_->child(place_->value[key], key);
}

std::vector<Json> Json::items() const {
  std::vector<Json> all;
  for (const simdjson::dom::element item : place_->as<simdjson::dom::array>("an array"))
    all.push_back(place_->child(item, std::to_string(all.size())));
  return all;
}

std::vector<std::string> Json::texts_of(const std::string& key) const {
  std::vector<std::string> texts;
  for (const Json& item : items()) texts.push_back(item[key].text());
  return texts;
}

bool Json::is_null() const { return place_->value.is_null(); }
bool Json::flag() const { return place_->as<bool>("true or false"); }
std::int64_t Json::number() const { return place_->as<std::int64_t>("a whole number"); }
double Json::real() const { return place_->as<double>("a number"); }
std::string Json::text() const { return std::string(place_->as<std::string_view>("text")); }

}  // namespace skewscope::test
