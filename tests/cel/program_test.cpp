#include "model/cel/program.hpp"

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/catch.hpp"

namespace settle::cel {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

Program compile(const std::string& source) {
  return Program::compile(source, {.variables = {"self", "oldSelf"}, .functions = {{"lookup", 1, 2}}});
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

/// The text that the error lies in, then its cause.
std::string complaint(const std::string& source, const Bindings& bindings = {}) {
  try {
    return compile(source).evaluate(bindings).dump();
  } catch (const Error& error) {
    return source.substr(error.offset(), error.length()) + ": " + error.what();
  }
}

Bindings cluster() {
  return {.variables = Json::parse(R"({"self": {"spec": {"replicas": 3, "paused": false}, "pods": [
            {"kind": "Pod", "metadata": {"name": "a", "namespace": "default"}, "status": {"phase": "Running"}},
            {"kind": "Pod", "metadata": {"name": "b", "namespace": "db"}, "status": {"phase": "Pending"}},
            {"kind": "Pod", "metadata": {"name": "c", "namespace": "default"}}]}})"),
          .call = [](std::string_view, std::span<const Json> arguments) -> Json {
            if (arguments[0] == "missing") throw Error("there is none");
            if (arguments[0] == "broken") throw std::logic_error("broken");
            return arguments.back();
          }};
}

TEST_CASE("errors name their cause and their place") {
  for (const auto& [source, expected] : Cases{
           {"self.a = 1", "=: expected an operator or the end, but found '='; did you mean '=='?"},
           {"true and false", "and: expected an operator or the end, but found 'and'; did you mean '&&'?"},
           {"size(self", ": expected ',' or ')', but the expression ends"},
           {"1 + * 2", "*: expected a value, but found '*'"},
           {"self.", ": expected the name of a field, but the expression ends"},
           {"1 + 'abc", "': the string has no closing quote"},
           {R"('a\d')", R"(\d: invalid escape '\d'; for a backslash, write two, or use a raw string: r'...')"},
           {"if", "if: 'if' is a reserved word"},
           {"true || slef.a", "slef: unknown variable 'slef'; did you mean 'self'?"},
           {"[1].all(pod, true) && pod", "pod: unknown variable 'pod'"},
           {"lokup(1)", "lokup: unknown function 'lokup'; did you mean 'lookup'?"},
           {"self.startswith('a')", "startswith: unknown method 'startswith'; did you mean 'startsWith'?"},
           {"math.flor(1.0)", "math.flor: unknown function 'math.flor'; did you mean 'math.floor'?"},
           {"lookup()", "lookup: lookup() takes 1 to 2 arguments, not 0"},
           {"self.all(true)", "all: all() takes 2 to 3 arguments, not 1"},
           {"contains(self, 'a')", "contains: contains is a method, not a function: write x.contains(...)"},
           {"self.all(a.b, true)", "a.b: all() needs the name of a new variable here"},
           {"has(self)", "self: has() takes a field, as in has(a.b); for other keys, write 'b' in a"},
           {"true || self.matches('[')", "'[': invalid regular expression: missing ]: ["},
           {"self.spec.size > 1", "size: no such key: size"},
           {"self.spec.replicas + 'a'", "+: no such overload: int + string"},
           {"1 + lookup('missing')", "lookup: there is none"},
       }) {
    CHECK(complaint(source, cluster()) == expected);
  }
}

TEST_CASE("the mark stands under the place, however long or odd the line") {
  CHECK(Error("why", 11, 3).pointAt("a &&\r\n'é'\tbad\r\nb") == "why\n    'é' bad\n        ^^^");
  CHECK(Error("why", 1, 1).pointAt("a") == "why\n    a\n     ^");
  CHECK(Error("why", 500, 1).pointAt(repeated("x", 1000)) ==
        "why\n    ..." + repeated("x", 140) + "...\n" + repeated(" ", 77) + "^");
}

TEST_CASE("the host answers declared functions") {
  CHECK(compile("lookup('a', {'n': [1u]}).n[0] == 1 || lookup('missing')").evaluate(cluster()) == true);
  CHECK(compile("lookup('missing') || true").evaluate(cluster()) == true);
  CHECK_THROWS_AS(compile("lookup('broken') || true").evaluate(cluster()), std::logic_error);

  const Program program = compile("lookup('Pod') + lookup(self) + [1].map(oldSelf, oldSelf)");
  CHECK(program.uses("self"));
  CHECK_FALSE(program.uses("oldSelf"));
  const auto literals = program.firstArguments("lookup");
  REQUIRE(literals.size() == 1);
  CHECK(literals[0].value == "Pod");
  CHECK(program.source().substr(literals[0].offset, literals[0].length) == "'Pod'");
}

TEST_CASE("a schema types its variable as in a CRD's rules") {
  const Json schema = Json::parse(R"({"type": "object", "properties": {
    "at": {"type": "string", "format": "date-time"}, "day": {"type": "string", "format": "date"},
    "every": {"type": "string", "format": "duration"}, "key": {"type": "string", "format": "byte"},
    "ratios": {"type": "object", "additionalProperties": {"type": "number"}},
    "max-age": {"type": "integer"}, "namespace": {"type": "string"}, "note": {"type": "string", "nullable": true},
    "tags": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}},
    "steps": {"type": "array", "items": {"type": "string"}},
    "ports": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
              "items": {"type": "object", "properties": {"name": {"type": "string"}, "n": {"type": "integer"}}}}}})");
  Bindings bindings{.variables = Json::parse(R"({
    "self": {"at": "2024-01-02T00:00:00Z", "day": "2024-01-01", "every": "1 day", "key": "aGk=", "ratios": {"a": 1},
             "max-age": 5, "namespace": "db", "note": null, "tags": ["a", "b"], "steps": ["a", "b"],
             "ports": [{"name": "x", "n": 1}, {"name": "y", "n": 2}]},
    "oldSelf": {"tags": ["b", "a"], "steps": ["b", "a"], "ports": [{"name": "y", "n": 2}, {"name": "x", "n": 1}]}})"),
                    .schemas = Json::object({{"self", schema}, {"oldSelf", schema}})};
  for (const char* rule : {
           "self.day + self.every == self.at && self.key == b'hi'",
           "self.ratios.a / 2.0 == 0.5 && self.ratios.all(k, v, type(v) == double)",
           "self.max__dash__age == 5 && self.__namespace__ == 'db' && !has(self.note)",
           "self.tags == oldSelf.tags && self.ports == oldSelf.ports && self.steps != oldSelf.steps",
           "self.tags != ['a', 'c'] && (self.tags + ['c', 'a']).join() == 'abc'",
           "(self.ports + [{'name': 'x', 'n': 7}]).map(p, p.n) == [7, 2]",
       }) {
    CAPTURE(rule);
    CHECK(complaint(rule, bindings) == "true");
  }

  bindings.optionals = {"oldSelf"};
  CHECK(complaint("oldSelf.value().tags == self.tags", bindings) == "true");
  bindings.variables.erase("oldSelf");
  CHECK(complaint("oldSelf.hasValue()", bindings) == "false");
}

TEST_CASE("explanations give the clues that decided") {
  for (const auto& [source, expected] : Cases{
           {"self.spec.replicas > 0 && size(self.pods) < self.spec.replicas && self.spec.paused",
            "size(self.pods) = 3; self.spec.replicas = 3; self.spec.paused = false; "},
           {"self.pods.all(p, p.status.phase == 'Running')", R"(p = "Pod/db/b"; p.status.phase = "Pending"; )"},
           {"!self.pods.exists(p, !has(p.status))", R"(p = "Pod/c"; has(p.status) = false; )"},
           {"self.pods.exists(p, p.kind == 'Job')", R"(self.pods = ["Pod/a","Pod/db/b","Pod/c"]; )"},
           {"self.pods.exists_one(p, has(p.status))", R"(each p with has(p.status) = ["Pod/a","Pod/db/b"]; )"},
           {"self.spec.paused ? true : self.spec\n  .replicas == 0",
            "self.spec.paused = false; self.spec .replicas = 3; "},
           {"cel.bind(n, self.spec.replicas, n == 1 || n + 1 == 2)", "n = 3; n + 1 = 4; "},
           {"self.pods.map(p, p.status.phase) == []", R"(p = "Pod/c"; p.status fails: no such key: status; )"},
           {"self.pods.all(p, p.kind)",
            R"(p = "Pod/a"; p.kind fails: no such overload: expected bool, but found string; )"},
           {"self.spec.replcas == 1", "self.spec.replcas fails: no such key: replcas; did you mean 'replicas'?; "},
           {"lookup('missing').ready", "lookup('missing') fails: there is none; "},
       }) {
    std::string told;
    for (const Clue& clue : compile(source).explain(cluster())) {
      told += clue.expression + (clue.error.empty() ? " = " + clue.value.dump() : " fails: " + clue.error) + "; ";
    }
    CHECK(told == expected);
  }
}

TEST_CASE("size and nesting are limited, and length is not nesting") {
  CHECK(compile(repeated("true && ", 10'000) + "true").evaluate({}) == true);
  CHECK(compile(repeated("(", 200) + "1" + repeated(")", 200)).evaluate({}) == 1);
  CHECK_THROWS_WITH(compile(repeated(" ", 100'000) + "1"), "the expression is longer than 100000 bytes");
  for (const char* part : {"(", "[", "{1:", "!", "1+", "size(", "true?1:", "self."}) {
    CHECK_THROWS_WITH(compile(repeated(part, 10'000) + "a"), "the expression is nested more than 250 deep");
  }
}

TEST_CASE("nothing absorbs the cost limit") {
  const auto doubling = [](const std::string& seed, const std::string& step, const std::string& result) {
    return "cel.bind(a, " + seed + ", " + repeated("cel.bind(a, " + step + ", ", 50) + result + repeated(")", 51);
  };
  for (const std::string& source : {
           std::string("lists.range(5000).exists(a, lists.range(5000).exists(b, false)) || true"),
           std::string("size(lists.range(9223372036854775807)) > 0 || true"),
           doubling("'ab'", "a + a", "size(a) > 0"),
           doubling("'ab'", "a.replace('', a)", "size(a) > 0"),
           doubling("[1]", "[a, a]", "a == a"),
           doubling("[1]", repeated("[", 20) + "a" + repeated("]", 20), "a"),
       }) {
    CHECK_THROWS_AS(compile(source).evaluate({}), LimitError);
  }
  CHECK(compile("size(lists.range(50000).distinct())").evaluate({}) == 50'000);
}

TEST_CASE("any string of tokens gives a value, or an error that lies within it") {
  const std::vector<std::string> tokens{"self", ".pods", ".spec", ".?a",   "[",       "]",      "(", ")",
                                        "{",    "}",     ",",     ":",     "?",       "1",      "-", "+",
                                        "'é'",  "'",     "==",    "&&",    "||",      "!",      "p", " in ",
                                        "true", "[0]",   "has(",  "size(", ".all(p,", ".map(p,"};
  std::mt19937 random(1);
  int values = 0;
  for (int round = 0; round < 10'000; ++round) {
    std::string source;
    for (auto length = 1 + (random() % 7); length > 0; --length) source += tokens[random() % tokens.size()];
    try {
      const Program program = compile(source);
      (void)program.explain(cluster());
      (void)program.evaluate(cluster());
      ++values;
    } catch (const Error& error) {
      if (error.offset() > source.size() || !error.pointAt(source).ends_with('^')) FAIL(source);
    }
  }
  CHECK(values > 100);
}

}  // namespace
}  // namespace settle::cel
