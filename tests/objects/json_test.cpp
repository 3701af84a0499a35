#include "model/objects/json.hpp"

#include "model/objects/object.hpp"
#include "model/objects/standin.hpp"
#include "tests/support/catch.hpp"

using namespace settle;

TEST_CASE("reading what is missing gives null and changes nothing") {
  const Json value = Json::parse(R"({"a": [{"b": 1}], "0": "key"})");
  CHECK(value.at("a.0.b") == 1);
  CHECK(value.at("0") == "key");
  CHECK(value.at("a.1.b").isNull());
  CHECK(value.at("a.0.b.c").asInt(7) == 7);
  CHECK(value.dump() == R"({"0":"key","a":[{"b":1}]})");
}

TEST_CASE("a change to a copy leaves the original and its hash alone") {
  const Json original = Json::parse(R"({"a": {"b": [1, 2]}})");
  const std::uint64_t hash = original.hash();
  Json copy = original;
  copy.setAt("a.b.1", 3);
  CHECK(original.at("a.b.1") == 2);
  CHECK(original.hash() == hash);
  CHECK(copy.hash() != hash);
  CHECK(copy.setAt("a.b.1", 2) == original);
  CHECK(copy.hash() == hash);
  CHECK(copy.eraseAt("a.b.0").eraseAt("x.y") == Json::parse(R"({"a": {"b": [2]}})"));
}

TEST_CASE("values of different types differ") {
  CHECK(Json(1) != Json(1.0));
  CHECK(Json::array() != Json::object());
  CHECK(Json(false) != Json());
  CHECK(Json::object({{"a", 1}, {"a", 2}}) == Json::object({{"a", 2}}));
}

TEST_CASE("bad JSON and writes into the wrong type are errors") {
  CHECK_THROWS_AS(Json::parse("{"), JsonError);
  CHECK_THROWS_AS(Json::parse(std::string(300, '[') + std::string(300, ']')), JsonError);
  CHECK_THROWS_AS(Json("text").set("a", 1), JsonError);
  CHECK_THROWS_AS(Json::array().edit(std::size_t{0}), JsonError);
}

TEST_CASE("text is read and written with its escapes, numbers and layout") {
  const Json value = Json::parse(
      R"({"z": 1, "a\"": [[], {}, -1, 1.0, 1e30, 18446744073709551615, null, true], "z": {"": "\u00e9\u007f\u0001\\/\n"}})");
  CHECK(value.dump() ==
        "{\"a\\\"\":[[],{},-1,1.0,1e+30,1.8446744073709552e+19,null,true],"
        "\"z\":{\"\":\"é\x7f\\u0001\\\\/\\n\"}}");
  CHECK(Json::parse(value.dump(3)) == value);
  CHECK(Json::parse(R"({"a": [1, []], "b": {}})").dump(2) == "{\n  \"a\": [\n    1,\n    []\n  ],\n  \"b\": {}\n}");
  CHECK(Json("a\xff").dump() == "\"a\uFFFD\"");
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + "1" + std::string(depth, ']'); };
  CHECK(Json::parse(nested(Json::maxDepth)).dump() == nested(Json::maxDepth));
  CHECK_THROWS_AS(Json::parse(nested(Json::maxDepth + 1)), JsonError);
  CHECK_THROWS_AS(Json::parse("1 2"), JsonError);
}

TEST_CASE("changing many members at once is as changing each in turn") {
  for (const int size : {0, 5, 40}) {
    Json original = Json::object();
    for (int index = 0; index < size; ++index) original.set(std::to_string(index), index);
    const std::uint64_t hash = original.hash();
    const Json expected = Json(original).erase("3").erase("none").erase("1").set("x", 2).set("2", {}).set("-", 3);
    const Json changed = Json(original).eraseAll({"3", "none", "1"}).setAll({{"x", 1}, {"2", {}}, {"x", 2}, {"-", 3}});
    CHECK(changed == expected);
    CHECK(changed.contains("2"));
    CHECK_FALSE(changed.contains("3"));
    CHECK(Json::parse(original.dump()).hash() == hash);
  }
}

TEST_CASE("an object keeps each finalizer once") {
  Object object("Pod", "default", "a");
  CHECK(object.addFinalizer("x/y"));
  CHECK_FALSE(object.addFinalizer("x/y"));
  CHECK(object.removeFinalizer("x/y"));
  CHECK_FALSE(object.hasFinalizer("x/y"));
}

TEST_CASE("an object has one controller, which a namesake may replace") {
  const auto owner = [](const char* name, const char* uid) {
    return Object(Object("StatefulSet", "default", name).set("apiVersion", "apps/v1").setAt("metadata.uid", uid));
  };
  Object pod("Pod", "default", "a");
  REQUIRE(pod.setController(owner("one", "1")));
  CHECK_FALSE(pod.setController(owner("two", "2")));
  CHECK(pod.controlledBy(owner("one", "1")));
  CHECK(pod.setController(owner("one", "3")));
  CHECK_FALSE(pod.ownedBy(owner("one", "1")));
}

TEST_CASE("stand-ins are found wherever they were copied to, and order like their ordinals") {
  using Type = StandIn::Type;
  for (const Type type : {Type::Version, Type::Generation, Type::Uid, Type::Time, Type::FixedUid, Type::NameSuffix}) {
    const StandIn standIn{type, type == Type::Time ? 0 : StandIn::familyOf(type, "Pod/a"), 21};
    const auto holding = [](const StandIn& each) {
      return Json::object({{"k-" + each.text(), "v-" + each.text() + "!"}});
    };
    CHECK(standInsOf(holding(standIn)) == std::vector{standIn});
    CHECK(standIn.text() < standIn.at(22).text());
    CHECK(rewriteStandIns(holding(standIn), [](const StandIn& each) { return each.at(5).text(); }) ==
          holding(standIn.at(5)));
    CHECK((stableHash(holding(standIn)) == stableHash(holding(standIn.at(5)))) == !standIn.fixed());
  }
  CHECK(standInsOf(Json::array({"2024-01-01T00:00:00Z", unorderedTime, 77, "7712"})).empty());
}

TEST_CASE("a generation stays an integer when it is renumbered") {
  const StandIn generation{StandIn::Type::Generation, 3, 9};
  const Json renumbered =
      rewriteStandIns(std::stoll(generation.text()), [](const StandIn& each) { return each.at(1).text(); });
  CHECK(renumbered == std::stoll(generation.at(1).text()));
}
