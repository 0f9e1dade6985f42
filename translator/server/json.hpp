// A JSON value, held by Jansson.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct json_t;

namespace spile::server {

/// Asking a value for what it does not have gives null, 0 or nothing. Copies share their contents.
class Json {
 public:
  Json();
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(int64_t number);
  Json(int number) : Json(int64_t{number}) {}
  Json(const std::vector<Json>& elements);
  static Json boolean(bool value);
  static Json object(std::initializer_list<std::pair<std::string, Json>> members);

  static std::optional<Json> parse(std::string text);
  std::string dump() const;

  bool is_null() const;
  Json operator[](const char* name) const;
  std::string text() const;
  int64_t number() const;
  std::vector<Json> elements() const;

 private:
  /// Takes over a reference.
  static Json adopt(json_t* value);

  std::shared_ptr<json_t> value_;
};

}  // namespace spile::server
