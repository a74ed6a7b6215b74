#include "tests/server/support/json.h"

#include <rapidjson/document.h>

#include <stdexcept>

namespace skewscope::test {

struct Json::Place {
  std::shared_ptr<const rapidjson::Document> document;
  const rapidjson::Value* value = nullptr;
  std::string path;

  const rapidjson::Value& expect(bool holds, const std::string& wanted) const {
    if (!holds) throw std::runtime_error("JSON: " + path + " is not " + wanted);
    return *value;
  }
  Json child(const rapidjson::Value& inner, const std::string& step) const {
    return Json(std::make_shared<Place>(Place{document, &inner, path + "/" + step}));
  }
};

Json Json::parse(const std::string& text) {
  const auto document = std::make_shared<rapidjson::Document>();
  if (document->Parse<rapidjson::kParseValidateEncodingFlag>(text.c_str()).HasParseError())
    throw std::runtime_error("not JSON: " + text.substr(0, 200));
  return Json(std::make_shared<Place>(Place{document, document.get(), text.substr(0, 200) + " at "}));
}

bool Json::has(const std::string& key) const {
  return place_->value->IsObject() && place_->value->HasMember(key.c_str());
}

Json Json::operator[](const std::string& key) const {
  return place_->child(place_->expect(has(key), "an object with " + key).FindMember(key.c_str())->value, key);
}

std::vector<Json> Json::items() const {
  std::vector<Json> all;
  for (const rapidjson::Value& item : place_->expect(place_->value->IsArray(), "an array").GetArray())
    all.push_back(place_->child(item, std::to_string(all.size())));
  return all;
}

std::vector<std::string> Json::texts_of(const std::string& key) const {
  std::vector<std::string> texts;
  for (const Json& item : items()) texts.push_back(item[key].text());
  return texts;
}

bool Json::is_null() const { return place_->value->IsNull(); }
bool Json::flag() const { return place_->expect(place_->value->IsBool(), "true or false").GetBool(); }
std::int64_t Json::number() const { return place_->expect(place_->value->IsInt64(), "a whole number").GetInt64(); }
double Json::real() const { return place_->expect(place_->value->IsNumber(), "a number").GetDouble(); }

std::string Json::text() const {
  const rapidjson::Value& value = place_->expect(place_->value->IsString(), "text");
  return {value.GetString(), value.GetStringLength()};
}

}  // namespace skewscope::test
