#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "model/runtime/result.hpp"

namespace settle {

/// How the result of a phase (Client::phase) is kept in the state. Specialise it for a type of your own.
template <class T>
struct Kept;

template <std::derived_from<Json> T>
struct Kept<T> {
  static Json save(const T& value) { return value; }
  static T load(const Json& json) { return json; }
};

template <class T>
  requires std::integral<T> || std::is_enum_v<T>
struct Kept<T> {
  static Json save(T value) { return static_cast<std::int64_t>(value); }
  static T load(const Json& json) { return static_cast<T>(json.asInt()); }
};

template <>
struct Kept<std::string> {
  static Json save(const std::string& value) { return value; }
  static std::string load(const Json& json) { return json.asString(); }
};

template <>
struct Kept<Error> {
  static Json save(const Error& error) { return error ? Json::array({error.message(), error.reason()}) : Json(); }
  static Error load(const Json& json) {
    return json.isNull() ? Error() : Error(json[0].asString(), json[1].asString());
  }
};

template <class T>
struct Kept<std::optional<T>> {
  static Json save(const std::optional<T>& value) { return value ? Json::array({Kept<T>::save(*value)}) : Json(); }
  static std::optional<T> load(const Json& json) {
    return json.isNull() ? std::nullopt : std::optional<T>(Kept<T>::load(json[0]));
  }
};

template <class T>
struct Kept<std::vector<T>> {
  static Json save(const std::vector<T>& values) {
    Json json = Json::array();
    for (const T& value : values) json.push(Kept<T>::save(value));
    return json;
  }
  static std::vector<T> load(const Json& json) {
    std::vector<T> values;
    for (const Json& item : json.items()) values.push_back(Kept<T>::load(item));
    return values;
  }
};

template <class T>
struct Kept<Answer<T>> {
  static Json save(const Answer<T>& answer) {
    return Json::array({Kept<T>::save(answer.value), Kept<Error>::save(answer.error)});
  }
  static Answer<T> load(const Json& json) { return {Kept<T>::load(json[0]), Kept<Error>::load(json[1])}; }
};

template <>
struct Kept<Result> {
  static Json save(const Result& result) {
    return Json::array({Kept<Error>::save(result.error), result.terminal,
                        result.requeueAfter ? Json(result.requeueAfter->count()) : Json()});
  }
  static Result load(const Json& json) {
    Result result(Kept<Error>::load(json[0]));
    result.terminal = json[1].asBool();
    if (json[2].isInt()) result.requeueAfter = std::chrono::milliseconds(json[2].asInt());
    return result;
  }
};

}  // namespace settle
