// CEL's grammar: https://github.com/google/cel-spec/blob/master/doc/langdef.md#syntax
//
// Every choice is made by looking at the next token, so nothing is parsed twice and no action has to be undone. The
// actions keep a stack of unfinished nodes. The one file that pays for PEGTL's header.
#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <tao/pegtl.hpp>

#include "model/cel/convert.hpp"
#include "model/cel/syntax.hpp"

namespace settle::cel {
namespace {

constexpr std::size_t sizeLimit = 100'000;

/// Makes nodes of the pieces of the source that the grammar hands it.
class Builder {
 public:
  Builder(std::string_view source, Context& constants) : source_(source), constants_(constants) {}

  Node result() { return pop(); }

  void space(std::string_view text) { tokenEnd_ = spanOf(text).begin; }
  void enter(std::string_view text) {
    if (++depth_ > nestingLimit) throw tooDeep(spanOf(text));
  }
  void leave(std::string_view /*text*/) { --depth_; }

  template <Op Kind>
  void start(std::string_view text) {
    stack_.push_back({.op = Kind, .whole = spanOf(text), .mark = spanOf(text), .name = std::string(text)});
  }
  /// Starts a node whose first child is the last one finished. A chain of && or of || is one node, however long.
  template <Op Kind>
  void wrap(std::string_view text) {
    if ((Kind == Op::And || Kind == Op::Or) && top().op == Kind) return;
    Node operand = pop();
    start<Kind>(text);
    top().whole.begin = operand.whole.begin;
    adopt(std::move(operand));
  }
  void attach(std::string_view /*text*/) { adopt(pop()); }
  void finish(std::string_view /*text*/) { top().whole.end = tokenEnd_; }
  void group(std::string_view text) { top().whole = {spanOf(text).begin, tokenEnd_}; }
  void makeOptional(std::string_view /*text*/) { top().optional = true; }
  void makeOmittable(std::string_view /*text*/) { top().omittable = true; }

  void name(std::string_view text) {
    if (isReserved(text)) throw spanOf(text).error(fmt::format("'{}' is a reserved word", text));
    start<Op::Name>(text);
  }
  void field(std::string_view text) {
    top().mark = spanOf(text);
    top().name = text.starts_with('`') ? text.substr(1, text.size() - 2) : text;
  }
  void call(std::string_view text) {
    if (top().optional) throw spanOf(text).error("'.?' selects a field, and cannot call a method");
    top().method = top().op == Op::Select;
    top().op = Op::Call;
  }

  void word(std::string_view text) { constant(text, text == "null" ? Value() : Value(text == "true")); }
  void real(std::string_view text) {
    const double number = std::strtod(std::string(text).c_str(), nullptr);
    if (std::isinf(number)) throw spanOf(text).error("the number is too large for a double");
    constant(text, number);
  }
  void integer(std::string_view text);

  void openString(std::string_view text) {
    bytes_ = text.starts_with('b') || text.starts_with('B');
    opening_ = spanOf(text);
    literal_.clear();
  }
  void character(std::string_view text) { literal_ += text; }
  void escape(std::string_view text);
  void closeString(std::string_view text) {
    constant(text, constants_.text(literal_, bytes_ ? Type::Bytes : Type::String));
  }

  [[noreturn]] void unclosedString(std::string_view /*text*/) {
    throw Span{opening_.begin, opening_.end + 1}.error("the string has no closing quote");
  }
  [[noreturn]] void badEscape(std::string_view text) {
    throw spanOf(text).error(
        fmt::format("invalid escape '{}'; for a backslash, write two, or use a raw string: r'...'", text));
  }
  template <char... Wanted>
  [[noreturn]] void expectedSymbol(std::string_view text) {
    const std::array wanted{Wanted...};
    expected(text, wanted.size() == 1 ? fmt::format("'{}'", wanted[0])
                                      : fmt::format("'{}' or '{}'", wanted.front(), wanted.back()));
  }
  [[noreturn]] void expectedValue(std::string_view text) { expected(text, "a value"); }
  [[noreturn]] void expectedField(std::string_view text) { expected(text, "the name of a field"); }
  [[noreturn]] void expectedEnd(std::string_view text) { expected(text, "an operator or the end"); }

 private:
  Node& top() { return stack_.back(); }
  Node pop() {
    Node node = std::move(top());
    stack_.pop_back();
    return node;
  }
  void adopt(Node child) {
    top().height = std::max(top().height, child.height + 1);
    if (top().height > nestingLimit) throw tooDeep(top().mark);
    top().whole.end = tokenEnd_;
    top().children.push_back(std::move(child));
  }
  void constant(std::string_view text, const Value& value) {
    stack_.push_back({.whole = spanOf(text), .mark = spanOf(text), .constant = value});
  }
  [[nodiscard]] Span spanOf(std::string_view text) const {
    const auto begin = static_cast<std::size_t>(text.data() - source_.data());
    return {begin, begin + text.size()};
  }
  static Error tooDeep(Span place) {
    return place.error(fmt::format("the expression is nested more than {} deep", nestingLimit));
  }
  [[noreturn]] void expected(std::string_view found, std::string_view wanted) const;

  std::string_view source_;
  Context& constants_;
  std::vector<Node> stack_;
  std::size_t tokenEnd_ = 0;
  int depth_ = 0;
  std::string literal_;
  Span opening_;
  bool bytes_ = false;
};

void Builder::integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  const bool isUnsigned = text.ends_with('u') || text.ends_with('U');
  std::string_view digits = text.substr(negative ? 1 : 0);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  digits.remove_prefix(hex ? 2 : 0);
  std::uint64_t magnitude = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, hex ? 16 : 10);
  const bool fits = isUnsigned ? !negative : magnitude <= (std::uint64_t{1} << 63U) - (negative ? 0 : 1);
  if (parsed.ec != std::errc{} || !fits) {
    throw spanOf(text).error(fmt::format("the number is out of the range of {}", isUnsigned ? "a uint" : "an int"));
  }
  constant(text, isUnsigned ? Value(magnitude) : Value::ofInt(negative ? 0 - magnitude : magnitude));
}

void Builder::escape(std::string_view text) {
  const char kind = text[1];
  if (text.size() == 2) {
    const std::size_t control = std::string_view("abfnrtv").find(kind);
    literal_ += control == std::string_view::npos ? kind : "\a\b\f\n\r\t\v"[control];
    return;
  }
  const bool octal = kind >= '0' && kind <= '3';
  std::uint32_t code = 0;
  std::from_chars(text.data() + (octal ? 1 : 2), text.data() + text.size(), code, octal ? 8 : 16);
  namespace utf = boost::locale::utf;
  if (bytes_ && (kind == 'u' || kind == 'U')) throw spanOf(text).error("bytes cannot have a Unicode escape");
  if (!utf::is_valid_codepoint(code)) throw spanOf(text).error("this is no Unicode character");
  if (bytes_) {
    literal_ += static_cast<char>(code);
  } else {
    utf::utf_traits<char>::encode(code, std::back_inserter(literal_));
  }
}

void Builder::expected(std::string_view found, std::string_view wanted) const {
  if (found.empty()) throw Error(fmt::format("expected {}, but the expression ends", wanted), tokenEnd_, 1);
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> habits{
      {{"=", "=="}, {"&", "&&"}, {"|", "||"}, {"and", "&&"}, {"or", "||"}, {"#", "//"}}};
  const auto byte = static_cast<unsigned char>(found.front());
  std::string cause = byte < ' ' || byte == 0x7F ? fmt::format("expected {}, but found a control character", wanted)
                                                 : fmt::format("expected {}, but found '{}'", wanted, found);
  for (const auto& [habit, meant] : habits) {
    if (found == habit) cause += fmt::format("; did you mean '{}'?", meant);
  }
  throw spanOf(found).error(cause);
}

namespace grammar {

using namespace tao::pegtl;  // NOLINT(google-build-using-namespace): a grammar is unreadable without.

template <auto Method>
struct Invoke {
  template <class Input>
  static void apply(const Input& input, Builder& builder) {
    (builder.*Method)(input.string_view());
  }
};

/// Matches the rules in turn, then gives their text to a method of the builder.
template <auto Method, class... Rules>
struct Do : if_apply<seq<Rules...>, Invoke<Method>> {};

/// Reports the next token, through a method that throws.
template <auto Method>
struct Refuse : Do<Method, sor<plus<identifier_other>, utf8::any, eof>> {};

struct Comment : seq<two<'/'>, until<eolf>> {};
struct Space : Do<&Builder::space, star<sor<one<' ', '\t', '\n', '\f', '\r'>, Comment>>> {};
template <char Character>
struct Symbol : seq<one<Character>, Space> {};
template <auto Method, class... Rules>
struct Token : seq<Do<Method, Rules...>, Space> {};
template <char Character>
struct Expect : sor<Symbol<Character>, Refuse<&Builder::expectedSymbol<Character>>> {};

struct Exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, plus<digit>> {};
struct Real : sor<seq<star<digit>, one<'.'>, plus<digit>, opt<Exponent>>, seq<plus<digit>, Exponent>> {};
struct Integer : seq<sor<seq<one<'0'>, one<'x', 'X'>, plus<xdigit>>, plus<digit>>, opt<one<'u', 'U'>>> {};
struct Number : sor<Token<&Builder::real, opt<one<'-'>>, Real>, Token<&Builder::integer, opt<one<'-'>>, Integer>> {};

struct EscapeCode
    : sor<one<'a', 'b', 'f', 'n', 'r', 't', 'v', '\\', '?', '"', '\'', '`'>, seq<one<'x', 'X'>, rep<2, xdigit>>,
          seq<one<'u'>, rep<4, xdigit>>, seq<one<'U'>, rep<8, xdigit>>, seq<range<'0', '3'>, rep<2, range<'0', '7'>>>> {
};
struct Escape : sor<Do<&Builder::escape, one<'\\'>, EscapeCode>, Do<&Builder::badEscape, one<'\\'>, utf8::any>> {};
template <class Quote, class Escapes, class Character>
struct Quoted
    : seq<Quote, until<Quote, sor<Escapes, Do<&Builder::character, Character>, Do<&Builder::unclosedString>>>> {};
template <class Escapes, class... Prefix>
struct Prefixed
    : seq<Do<&Builder::openString, opt<one<'b', 'B'>>, Prefix..., at<one<'"', '\''>>>,
          sor<Quoted<three<'"'>, Escapes, any>, Quoted<three<'\''>, Escapes, any>,
              Quoted<one<'"'>, Escapes, not_one<'\r', '\n'>>, Quoted<one<'\''>, Escapes, not_one<'\r', '\n'>>>> {};
struct String : Token<&Builder::closeString, sor<Prefixed<failure, one<'r', 'R'>>, Prefixed<Escape>>> {};

struct Word : sor<keyword<'t', 'r', 'u', 'e'>, keyword<'f', 'a', 'l', 's', 'e'>, keyword<'n', 'u', 'l', 'l'>> {};
struct In : keyword<'i', 'n'> {};

struct Expression;
template <class Rule>
struct Child : Do<&Builder::attach, Rule> {};
template <class Rule>
struct Nested : seq<Do<&Builder::enter>, Rule, Do<&Builder::leave>> {};

template <char Closer>
struct Close : sor<Do<&Builder::finish, Symbol<Closer>>, Refuse<&Builder::expectedSymbol<',', Closer>>> {};
/// Items between commas, with a last comma allowed.
template <class Item, char Closer>
struct Items : seq<opt<not_at<one<',', Closer>>, Item, star<not_at<Symbol<','>, one<Closer>>, Symbol<','>, Item>>,
                   opt<Symbol<','>>, Close<Closer>> {};
struct Element : Child<sor<Do<&Builder::makeOmittable, Symbol<'?'>, Expression>, Expression>> {};
struct ListLiteral : seq<Token<&Builder::start<Op::List>, one<'['>>, Items<Element, ']'>> {};
struct MapLiteral
    : seq<Token<&Builder::start<Op::Map>, one<'{'>>, Items<seq<Element, Expect<':'>, Child<Expression>>, '}'>> {};
struct Arguments
    : seq<Token<&Builder::call, one<'('>>, opt<not_at<one<')'>>, list<Child<Expression>, Symbol<','>>>, Close<')'>> {};

struct Primary : sor<Number, String, Token<&Builder::word, Word>,
                     seq<Token<&Builder::name, opt<one<'.'>>, identifier>, opt<Arguments>>,
                     Do<&Builder::group, Symbol<'('>, Expression, Expect<')'>>, ListLiteral, MapLiteral,
                     Refuse<&Builder::expectedValue>> {};

struct Question : opt<Token<&Builder::makeOptional, one<'?'>>> {};
struct QuotedField : seq<one<'`'>, plus<sor<identifier_other, one<'.', '-', '/', ' '>>>, one<'`'>> {};
struct Field : sor<seq<not_at<sor<Word, In>>, Token<&Builder::field, identifier>, opt<Arguments>>,
                   Token<&Builder::field, QuotedField>, Refuse<&Builder::expectedField>> {};
struct Select : seq<Token<&Builder::wrap<Op::Select>, one<'.'>>, Question, Field> {};
struct Index : seq<Token<&Builder::wrap<Op::Index>, one<'['>>, Question, Child<Expression>, Expect<']'>> {};
struct Member : seq<Primary, star<Do<&Builder::finish, sor<Select, Index>>>> {};
struct Unary : sor<seq<not_at<Number>, Token<&Builder::start<Op::Call>, one<'!', '-'>>, Child<Nested<Unary>>>, Member> {
};

template <Op Kind, class Operator, class Operand>
struct Chain : seq<Operand, star<Token<&Builder::wrap<Kind>, Operator>, Child<Operand>>> {};
struct Product : Chain<Op::Call, one<'*', '/', '%'>, Unary> {};
struct Sum : Chain<Op::Call, one<'+', '-'>, Product> {};
struct Relation : Chain<Op::Call, sor<seq<one<'<', '>', '=', '!'>, one<'='>>, one<'<', '>'>, In>, Sum> {};
struct Conjunction : Chain<Op::And, two<'&'>, Relation> {};
struct Disjunction : Chain<Op::Or, two<'|'>, Conjunction> {};
struct Branches
    : seq<Token<&Builder::wrap<Op::Conditional>, one<'?'>>, Child<Disjunction>, Expect<':'>, Child<Expression>> {};
struct Expression : Nested<seq<Disjunction, opt<Branches>>> {};
struct Source : seq<opt<utf8::bom>, Space, Expression, sor<eof, Refuse<&Builder::expectedEnd>>> {};

}  // namespace grammar
}  // namespace

bool isReserved(std::string_view word) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"as",  "break", "const",     "continue", "else",    "false",  "for",  "function", "if",   "import", "in",
       "let", "loop",  "namespace", "null",     "package", "return", "true", "var",      "void", "while"});
  return std::find(words.begin(), words.end(), word) != words.end();
}

Node parse(std::string_view source, Context& constants) {
  if (source.size() > sizeLimit) throw Error(fmt::format("the expression is longer than {} bytes", sizeLimit));
  if (!isUtf8(source)) throw Error("the expression is not valid UTF-8");
  Builder builder(source, constants);
  tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy> input(source.data(), source.size(), "");
  tao::pegtl::parse<grammar::Source>(input, builder);
  return builder.result();
}

}  // namespace settle::cel
