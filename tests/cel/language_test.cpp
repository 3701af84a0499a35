#include <string>
#include <utility>
#include <vector>

#include "model/cel/program.hpp"
#include "tests/support/catch.hpp"

namespace settle::cel {
namespace {

/// The value as JSON text, or "error: " and the cause.
std::string outcome(const std::string& source) {
  try {
    return Program::compile(source, {.checked = false}).evaluate({}).dump();
  } catch (const Error& error) {
    return std::string("error: ") + error.what();
  }
}

/// An outcome that is an error need only start as expected.
void expect(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [source, expected] : cases) {
    CAPTURE(source);
    CHECK(outcome(source).substr(0, expected.starts_with("error") ? expected.size() : std::string::npos) == expected);
  }
}

TEST_CASE("literals") {
  expect({
      {"[0x1F, -0x10, 7u, .5, 1e3, -9223372036854775808]", "[31,-16,7,0.5,1000.0,-9223372036854775808]"},
      {R"(['\x41\101\u00e9\U0001F600', r'\n', '''a'b''', "\`"])", R"(["AAé😀","\\n","a'b","`"])"},
      {R"([size(b'\xff\377é'), size(br'\n')])", "[4,2]"},
      {"[1, 2,] // both\n + [3]", "[1,2,3]"},
      {"{'a-b': 1}.`a-b` + {'namespace': 2}.namespace", "3"},
      {"9223372036854775808", "error: the number is out of the range of an int"},
      {"1e999", "error: the number is too large"},
      {R"('\ud800')", "error: this is no Unicode character"},
      {"'\xff'", "error: the expression is not valid UTF-8"},
  });
}

TEST_CASE("operators") {
  expect({
      {"2 + 3 * 4 - -10 / 3 % 2", "15"},
      {"false ? 1 : true || false && false ? 2 : 3", "2"},
      {"[1 == 1.0, 2u > -1, 1 < 1.5, 1 == '1', [1, {'a': 2u}] == [1.0, {'a': 2}]]", "[true,true,true,false,true]"},
      {"cel.bind(nan, 0.0 / 0.0, [nan == nan, nan < 1.0, nan >= 1.0, nan != nan])", "[false,false,false,true]"},
      {"[2.0 in [1, 2], 2u in {2: 0}, 'a' in {'a': null}, null in {1: 1}]", "[true,true,true,false]"},
      {"9223372036854775807 + 1", "error: integer overflow"},
      {"-9223372036854775808 / -1", "error: integer overflow"},
      {"-(-9223372036854775808)", "error: integer overflow"},
      {"1u - 2u", "error: integer overflow"},
      {"5 % 0", "error: modulus by zero"},
      {"1 + 1.0", "error: no such overload: int + double"},
      {"'a'.startsWith(1)", "error: no such overload: string.startsWith(int)"},
      {"{1: 1, 1u: 2}", "error: repeated key: 1"},
      {"[1][1]", "error: index out of bounds: 1, in a list of size 1"},
      {"{'a': 1}.b", "error: no such key: b"},
  });
}

TEST_CASE("a deciding operand absorbs errors on either side") {
  expect({
      {"[1 / 0 == 1 || true, true || nothing, 'a' && false, false && f(1)]", "[true,true,false,false]"},
      {"[[0, 1].exists(n, 1 / n == 1), [0, 2].all(n, 2 / n == 2)]", "[true,false]"},
      {"cel.bind(unused, 1 / 0, 5)", "5"},
      {"true && 1 / 0 == 1", "error: division by zero"},
      {"[0, 1].all(n, 1 / n == 1)", "error: division by zero"},
      {"[1, 0].exists_one(n, 1 / n == 1)", "error: division by zero"},
      {"1 ? 2 : 3", "error: no such overload: expected bool, but found int"},
  });
}

TEST_CASE("macros") {
  expect({
      {"[1, 2, 3].map(n, n > 1, [n].map(n, n * n)[0] + n)", "[6,12]"},
      {"{'b': 1, 'a': 2}.filter(key, true)", R"(["a","b"])"},
      {"[[5, 6].all(i, n, n == i + 5), {'a': 1, 'b': 1}.existsOne(k, v, v == 1)]", "[true,false]"},
      {"['a', 'b'].transformList(i, s, i > 0, s + string(i))", R"(["b1"])"},
      {"{'a': 1}.transformMap(k, v, v + 1)", R"({"a":2})"},
      {"['a', 'b'].transformMapEntry(i, s, {s: i})", R"({"a":0,"b":1})"},
      {"['ccc', 'a', 'bb'].sortBy(s, size(s))", R"(["a","bb","ccc"])"},
      {"[{'abs': 1}].map(math, math.abs + math.abs(-2))", "[3]"},
      {"cel.block([2, cel.index(0) + 1], [4].map(cel.iterVar(0, 0), cel.iterVar(0, 0) * cel.index(1)))", "[12]"},
      {"[1].map(int, int + 1)", "[2]"},
      {"[has({'a': null}.a), has({}.a)]", "[true,false]"},
      {"1.all(n, true)", "error: no such overload: int.all(...)"},
  });
}

TEST_CASE("optionals") {
  expect({
      {"[{}.?a.b.c.orValue(1), {'a': {'b': 2}}.?a.b.orValue(1), [][?0].or([3][?0]).value()]", "[1,2,3]"},
      {"{?'a': optional.none(), ?'b': optional.of([?optional.ofNonZeroValue(''), 1])}", R"({"b":[1]})"},
      {"[optional.of(1).optMap(n, n + 1), optional.of({}).optFlatMap(m, m.?a), [4, 5].last()]", "[2,null,5]"},
      {"[has({}.?a.b), optional.of(1).orValue(1 / 0)]", "[false,1]"},
      {"optional.none().value()", "error: the optional has no value"},
  });
}

TEST_CASE("conversions, and results as JSON") {
  expect({
      {"[int('-12'), int(-2.9), uint(3.5), double('1e2'), bool('T')]", "[-12,-2,3,100.0,true]"},
      {"[string(0.5), string(1e6), string(7u), string(b'ok')]", R"(["0.5","1e+06","7","ok"])"},
      {"[b'hi', 1.0 / 0.0, duration('1m0.5s'), type(1u), 18446744073709551615u]",
       R"(["aGk=","Infinity","60.5s","uint","18446744073709551615"])"},
      {"int(1e19)", "error: cannot convert"},
      {"int('1 ')", "error: cannot convert '1 ' to int"},
      {"double('1e999')", "error: cannot convert"},
      {R"(string(b'\xff'))", "error: the bytes are not valid UTF-8"},
      {"{1: 2}", "error: a map with the key 1 has no JSON form"},
  });
}

TEST_CASE("strings") {
  expect({
      {"['añb'.size(), 'añbñ'.indexOf('ñ', 2), 'añbñ'.lastIndexOf('ñ', 2)]", "[3,3,1]"},
      {R"(['añb'.charAt(1), 'añb'.reverse(), 'añb'.substring(1), 'añb'.upperAscii(), '\u00a0 a b\n'.trim()])",
       R"(["ñ","bña","ñb","AñB","a b"])"},
      {"['a,b,'.split(','), 'a,b,c'.split(',', 2), 'añ'.split(''), ''.split(',')]",
       R"([["a","b",""],["a","b,c"],["a","ñ"],[""]])"},
      {"['aaa'.replace('a', 'bb', 2), 'añ'.replace('', '-'), ['', 'b'].join('/')]", R"(["bbbba","-a-ñ-","/b"])"},
      {"'%s|%d|%.1f|%e|%x|%b|%%'.format([[1, {'k': null}], 2u, 0.25, 1500, 'A', -5])",
       R"("[1, {k: null}]|2|0.2|1.500000e+03|41|-101|%")"},
      {R"(['pod-12'.matches('^pod-\\d+$'), 'a1b22'.find('[0-9]{2}'), 'a1b22'.findAll('[0-9]*')])",
       R"([true,"22",["","1","22"]])"},
      {"string(base64.decode(base64.encode(b'a'))) + string(base64.decode('Yg'))", R"("ab")"},
      {"'ab'.substring(3)", "error: index out of range: 3"},
      {"'%d'.format(['1'])", "error: %d cannot format a value of type string"},
      {"'a'.matches('(')", "error: invalid regular expression"},
      {"base64.decode('Y*==')", "error: the string is not valid base64"},
  });
}

TEST_CASE("lists, sets and math") {
  expect({
      {"[[3, 1, 2].sort(), [1, 1.0, 2].distinct(), [1, [2, [3]]].flatten(), lists.range(4).slice(1, 3).reverse()]",
       "[[1,2,3],[1,2],[1,2,[3]],[2,1]]"},
      {"[[2, 1].min(), [1, 2].sum(), [].sum(), [1, 2, 1].lastIndexOf(1), [2, 1].isSorted()]", "[1,3,0,2,false]"},
      {"[sets.contains([1, 2], [2.0]), sets.equivalent([1, 1], [1u]), sets.intersects([[1]], [[2]])]",
       "[true,true,false]"},
      {"[math.greatest(1, 2.5, 2u), math.least([3, -1]), math.round(-0.5), math.bitShiftRight(-1, 63)]",
       "[2.5,-1,-1.0,1]"},
      {"[1, 'a'].sort()", "error: no such overload: cannot order int and string"},
      {"[].max()", "error: max() of an empty list"},
      {"[9223372036854775807, 1].sum()", "error: integer overflow"},
  });
}

TEST_CASE("times") {
  expect({
      {"timestamp('2024-02-28T23:00:00.5-01:00') + duration('24h') - duration('1s')", R"("2024-02-29T23:59:59.5Z")"},
      {"timestamp(0) - timestamp('1970-01-01T00:00:01.25Z')", R"("-1.25s")"},
      {"cel.bind(t, timestamp(-1), [t.getFullYear(), t.getMonth(), t.getDate(), t.getDayOfWeek(), "
       "t.getHours('-1:30')])",
       "[1969,11,31,3,22]"},
      {"['2020-01', '2020-07', '2070-01', '2070-07'].map(m, timestamp(m + '-15T12:00:00Z').getHours('Europe/Paris'))",
       "[13,14,13,14]"},
      {"timestamp(0).getHours('Europe')", "error: unknown time zone 'Europe'"},
      {"timestamp(253402300799) + duration('1s')", "error: timestamp out of range"},
      {"timestamp(0) - timestamp(253402300799)", "error: duration out of range"},
  });
}

TEST_CASE("Kubernetes' libraries") {
  expect({
      {"[quantity('1Gi').add(quantity('512Mi')), quantity('1k') == quantity('1000'), "
       "quantity('1k').sub(1).asInteger()]",
       R"(["1536Mi",true,999])"},
      {"[quantity('1M').isLessThan(quantity('1Mi')), isQuantity('1GB')]", "[true,false]"},
      {"cel.bind(u, url('HTTP://me@[::1]:80/a b?k=1&k=%32#f'), "
       "[u.getScheme(), u.getHostname(), u.getPort(), u.getEscapedPath(), u.getQuery()])",
       R"(["http","::1","80","/a%20b",{"k":["1","2"]}])"},
      {"['/a', 'a/b', 'http://a:b', 'http://[a]', 'http://a b'].filter(text, isURL(text))", R"(["/a"])"},
      {"[ip('2001:DB8:0::1'), cidr('10.1.2.3/15').masked(), cidr('10.0.0.0/15').containsIP('10.1.0.1')]",
       R"(["2001:db8::1","10.0.0.0/15",true])"},
      {"[isIP('1.2.3.04'), isIP('::ffff:1.2.3.4'), isCIDR('::/129'), isCIDR('1.2.3.4/08')]",
       "[false,false,false,false]"},
      {"['1.0.0-a.2', '1.0.0-a.10', '1.0.0-a.10.x', '1.0.0-a.b', '1.0.0+7', '1.10.0']"
       ".map(v, semver(v).compareTo(semver('1.0.0-a.10.x')))",
       "[-1,-1,0,1,1,1]"},
      {"[isSemver('v1.02'), semver('v1.02', true).minor(), semver('1.0.0+a') == semver('1.0.0')]", "[false,2,true]"},
      {"[format.dns1123Label(), format.dns1123LabelPrefix()].map(f, f.validate('web-').hasValue())", "[true,false]"},
      {"[format.named('date').value().validate('2023-02-29'), format.named('x')]", R"([["invalid date"],null])"},
  });
}

}  // namespace
}  // namespace settle::cel
