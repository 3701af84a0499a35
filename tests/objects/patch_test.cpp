#include "model/objects/patch.hpp"

#include <random>

#include "model/objects/selector.hpp"
#include "tests/support/catch.hpp"

using namespace settle;

namespace {

Json randomValue(std::mt19937& random, int depth) {
  const auto choice = random() % (depth == 0 ? 2 : 5);
  if (choice < 2) return choice == 0 ? Json(random() % 3) : Json::array({random() % 2});
  Json map = Json::object();
  for (const char* key : {"a", "b", "c"}) {
    if (random() % 2 == 0) map.set(key, randomValue(random, depth - 1));
  }
  return map;
}

}  // namespace

TEST_CASE("a merge patch merges maps, replaces lists and removes with null") {
  CHECK(mergePatch(Json::parse(R"({"a": {"b": 1, "c": 2}, "l": [1, 2]})"),
                   Json::parse(R"({"a": {"b": null, "d": {"e": null}}, "l": [{"x": null}]})")) ==
        Json::parse(R"({"a": {"c": 2, "d": {}}, "l": [{}]})"));
}

TEST_CASE("the merge patch between two values leads from one to the other") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const Json from = Json::object({{"x", randomValue(random, 3)}});
    const Json to = Json::object({{"x", randomValue(random, 3)}});
    const Json patch = mergePatchBetween(from, to);
    REQUIRE(mergePatch(from, patch) == to);
    REQUIRE(patch.empty() == (from == to));
  }
}

TEST_CASE("JSON patch operations") {
  const Json target = Json::parse(R"({"l": [1, 2], "m": {"a/b": 1}})");
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"({"op": "add", "path": "/l/1", "value": 9})", R"({"l": [1, 9, 2], "m": {"a/b": 1}})"},
      {R"({"op": "add", "path": "/l/-", "value": 9})", R"({"l": [1, 2, 9], "m": {"a/b": 1}})"},
      {R"({"op": "remove", "path": "/l/-1"})", R"({"l": [1], "m": {"a/b": 1}})"},
      {R"({"op": "replace", "path": "/m/c", "value": 2})", R"({"l": [1, 2], "m": {"a/b": 1, "c": 2}})"},
      {R"({"op": "move", "from": "/m/a~1b", "path": "/n"})", R"({"l": [1, 2], "m": {}, "n": 1})"},
      {R"({"op": "copy", "from": "/l", "path": "/m"})", R"({"l": [1, 2], "m": [1, 2]})"},
      {R"({"op": "test", "path": "/n", "value": null})", R"({"l": [1, 2], "m": {"a/b": 1}})"},
      {R"({"op": "test", "path": "/l/0", "value": 2})", nullptr},
      {R"({"op": "add", "path": "/x/y", "value": 1})", nullptr},
      {R"({"op": "add", "path": "/l/3", "value": 1})", nullptr},
      {R"({"op": "remove", "path": "/x"})", nullptr},
      {R"({"op": "swap", "path": "/l"})", nullptr},
  };
  for (const auto& [operation, result] : cases) {
    INFO(operation);
    const Json patch = Json::array({Json::parse(operation)});
    if (result != nullptr) {
      CHECK(jsonPatch(target, patch) == Json::parse(result));
    } else {
      CHECK_THROWS_AS(jsonPatch(target, patch), JsonError);
    }
  }
}

TEST_CASE("a JSON patch that doubles its document again and again is refused") {
  const Json doubling = Json::parse(R"({"op": "copy", "from": "/l", "path": "/l/-"})");
  CHECK_THROWS_AS(jsonPatch(Json::object({{"l", Json::array({std::string(10000, 'x')})}}),
                            Json::arrayOf(std::vector(60, doubling))),
                  JsonError);
}

TEST_CASE("label selectors as text") {
  const Json labels = Json::parse(R"({"app": "web", "size": "3", "empty": ""})");
  for (const char* text : {"", "app", "app=web", " app == web , !tier", "tier!=db", "app in (db, web)",
                           "tier notin (a)", "size>2,size<4", "empty=", "empty in ()"}) {
    INFO(text);
    CHECK(Selector::parse(text).matches(labels));
    CHECK(Selector::parse(Selector::parse(text).text()).matches(labels));
  }
  for (const char* text :
       {"tier", "!app", "app=db", "app=web,tier=db", "app notin (web)", "size>3", "app>1", "tier="}) {
    INFO(text);
    CHECK_FALSE(Selector::parse(text).matches(labels));
  }
  for (const char* text : {"app in", "app in (a", "=web", "app=web,", "a b", "size>x", "a=b=c", "-a=b", "!a=b"}) {
    INFO(text);
    CHECK_THROWS_AS(Selector::parse(text), SelectorError);
  }
}

TEST_CASE("label selectors as objects") {
  CHECK_FALSE(Selector::fromJson(nullptr).matches(Json::object()));
  CHECK(Selector::fromJson(Json::object()).matches(nullptr));
  CHECK(Selector::fromJson(Json::parse(R"({"matchLabels": {"b": "1"}, "matchExpressions": [
      {"key": "a", "operator": "NotIn", "values": ["y", "x"]}]})"))
            .text() == "a notin (x,y),b=1");
  CHECK_THROWS_AS(Selector::fromJson(Json::parse(R"({"matchExpressions": [{"key": "a", "operator": "In"}]})")),
                  SelectorError);
}
