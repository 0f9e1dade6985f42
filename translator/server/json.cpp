#include "server/json.hpp"

#include <jansson.h>

#include <algorithm>
#include <charconv>

namespace spile::server {
namespace {

/// A message may quote a traced program's names, which can be in any encoding.
json_t* make_string(std::string_view text) {
  std::string bytes(text);
  if (json_t* string = json_stringn(bytes.data(), bytes.size())) return string;
  std::ranges::replace_if(
      bytes, [](char byte) { return (byte & 0x80) != 0; }, '?');
  return json_stringn(bytes.data(), bytes.size());
}

/// An editor's text may hold half of a surrogate pair, which Jansson refuses. What replaces it is as wide.
void replace_lone_surrogates(std::string& text) {
  constexpr size_t escape_length = 6;
  const auto half_at = [&](size_t at) {
    unsigned unit = 0;
    if (at + escape_length <= text.size() && text.compare(at, 2, "\\u") == 0)
      std::from_chars(&text[at + 2], &text[at + escape_length], unit, 16);
    return unit & 0xfc00;
  };
  for (size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (half_at(at) == 0xd800 && half_at(at + escape_length) == 0xdc00) {
      at += escape_length;
    } else if (half_at(at) == 0xd800 || half_at(at) == 0xdc00) {
      text.replace(at, escape_length, "\\ufffd");
    }
  }
}

}  // namespace

Json::Json() : value_(json_null(), json_decref) {}
Json::Json(std::string_view text) : value_(make_string(text), json_decref) {}
Json::Json(int64_t number) : value_(json_integer(number), json_decref) {}

Json::Json(const std::vector<Json>& elements) : value_(json_array(), json_decref) {
  for (const Json& element : elements) json_array_append(value_.get(), element.value_.get());
}

Json Json::adopt(json_t* value) {
  Json result;
  if (value) result.value_ = {value, json_decref};
  return result;
}

Json Json::boolean(bool value) {
  return adopt(json_boolean(value));
}

Json Json::object(std::initializer_list<std::pair<std::string, Json>> members) {
  Json result = adopt(json_object());
  for (const auto& [name, value] : members) json_object_set(result.value_.get(), name.c_str(), value.value_.get());
  return result;
}

std::optional<Json> Json::parse(std::string text) {
  replace_lone_surrogates(text);
  json_t* value = json_loadb(text.data(), text.size(), JSON_DECODE_ANY | JSON_ALLOW_NUL, nullptr);
  return value ? std::optional(adopt(value)) : std::nullopt;
}

std::string Json::dump() const {
  const std::unique_ptr<char, void (*)(void*)> text(json_dumps(value_.get(), JSON_COMPACT | JSON_ENCODE_ANY), free);
  return text ? text.get() : "null";
}

bool Json::is_null() const {
  return json_is_null(value_.get());
}

Json Json::operator[](const char* name) const {
  return adopt(json_incref(json_object_get(value_.get(), name)));
}

std::string Json::text() const {
  if (!json_is_string(value_.get())) return {};
  return {json_string_value(value_.get()), json_string_length(value_.get())};
}

int64_t Json::number() const {
  return json_integer_value(value_.get());
}

std::vector<Json> Json::elements() const {
  std::vector<Json> result;
  for (size_t i = 0; i < json_array_size(value_.get()); i++)
    result.push_back(adopt(json_incref(json_array_get(value_.get(), i))));
  return result;
}

}  // namespace spile::server
