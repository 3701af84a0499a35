#include "app/load/expressions.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace settle::load {
namespace {

constexpr std::string_view blanks = " \t\r\n";

/// A stretch of a string: literal text as it was written, or the expression inside a ${...}.
struct Piece {
  std::size_t offset = 0;
  std::string text;
  bool isExpression = false;
};

/// The brace that ends the expression starting at `at`, past CEL's own braces and strings; npos if there is none.
std::size_t closingBrace(std::string_view text, std::size_t at) {
  int depth = 0;
  char quote = 0;
  for (; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == '\\') ++at;
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (c == '{') {
      ++depth;
    } else if (c == '}' && depth-- == 0) {
      return at;
    }
  }
  return std::string_view::npos;
}

/// An unclosed ${ fails if `strict`, and else is literal.
std::vector<Piece> split(const Node& scalar, bool strict) {
  const std::string& text = scalar.text();
  std::vector<Piece> pieces;
  std::size_t done = 0;
  for (std::size_t at = text.find("${"); at != std::string::npos; at = text.find("${", std::max(at + 2, done))) {
    if (at > done && text[at - 1] == '$') continue;
    const std::size_t end = closingBrace(text, at + 2);
    if (end == std::string::npos && !strict) break;
    if (end == std::string::npos)
      throw InputError(locate(scalar, at), "this ${ is never closed; write $${ for the text");
    if (at > done) pieces.push_back({done, text.substr(done, at - done)});
    pieces.push_back({at + 2, text.substr(at + 2, end - at - 2), true});
    done = end + 1;
  }
  if (done < text.size()) pieces.push_back({done, text.substr(done)});
  return pieces;
}

std::string replaced(std::string text, const RE2& pattern, const char* rewrite) {
  RE2::GlobalReplace(&text, pattern, rewrite);
  return text;
}

std::string escaped(const std::string& text) {
  static const RE2 opening(R"(\$\{)");
  return replaced(text, opening, "$${");
}

std::string unescaped(const std::string& text) {
  static const RE2 escape(R"(\$\$\{)");
  return replaced(text, escape, "${");
}

/// A value as a part of a longer string.
std::string asText(const Json& value, const Location& where) {
  if (value.isNull()) throw InputError(where, "this expression is null, which cannot be a part of a text");
  return value.isString() ? value.asString() : value.dump();
}

Node keyOf(const Node& member) {
  return {.scalar = member.key, .place = member.keyPlace.source ? member.keyPlace : member.place};
}

api::Query compilePart(const Node& scalar, const Piece& part, std::vector<std::string> variables, const Scope& scope) {
  api::Query::Context context{
      .locate = [scalar, start = part.offset](std::size_t offset) { return locate(scalar, start + offset); }};
  if (!scope.matrix.isNull()) context.constants.set("matrix", scope.matrix);
  return {part.text, locate(scalar, part.offset), std::move(variables), scope.stores, std::move(context)};
}

cel::Program compileOnMatrix(std::string_view source) {
  return cel::Program::compile(source, {.variables = {"matrix"}});
}

bool isAboutMatrix(const Piece& piece, bool isTemplate) {
  static const RE2 mention(R"(\bmatrix\s*[.\[])");
  if (!piece.isExpression || !RE2::PartialMatch(piece.text, mention)) return false;
  try {
    return !isTemplate || compileOnMatrix(piece.text).uses("matrix");
  } catch (const cel::Error&) {
    return false;
  }
}

void substituteInText(Node& scalar, const Json& matrix, bool isTemplate) {
  static const RE2 escapedMention(R"(\$(\$\{\s*matrix\b))");
  const std::vector<Piece> pieces = split(scalar, isTemplate);
  std::string text;
  for (const Piece& piece : pieces) {
    if (!isAboutMatrix(piece, isTemplate)) {
      const std::string written = piece.isExpression ? "${" + piece.text + "}" : piece.text;
      text += isTemplate ? written : replaced(written, escapedMention, R"(\1)");
      continue;
    }
    Node value = Node::of(evaluateOnMatrix(scalar, piece.offset, piece.text.size(), matrix), scalar.place);
    if (isTemplate) escapeTemplate(value);
    if (pieces.size() == 1) return scalar.assign(std::move(value));
    text += asText(value.json(), scalar.where());
  }
  scalar.scalar = text;
}

bool isConstant(const Node& node) {
  return !hasPlaceholder(node.text()) && std::ranges::all_of(node.children, [](const Node& child) {
    return !hasPlaceholder(child.key) && isConstant(child);
  });
}

Template constant(Json value) {
  return [value = std::move(value)](api::View&, const Json&, const std::string&) { return value; };
}

Template compileText(const Node& scalar, const std::vector<std::string>& variables, const Scope& scope) {
  std::vector<Template> parts;
  for (const Piece& piece : split(scalar, true)) {
    if (!piece.isExpression) {
      parts.push_back(constant(unescaped(piece.text)));
      continue;
    }
    parts.emplace_back([query = compilePart(scalar, piece, variables, scope)](api::View& view, const Json& values,
                                                                              const std::string& home) {
      return query.evaluate(view, values, home);
    });
  }
  if (parts.size() == 1) return parts.front();
  return [parts, where = scalar.where()](api::View& view, const Json& values, const std::string& home) {
    std::string text;
    for (const Template& part : parts) text += asText(part(view, values, home), where);
    return Json(text);
  };
}

/// Where a scalar's own text starts in its file: after any anchor, tag, opening quote or header of a block.
std::size_t startOfText(const Place& place) {
  static const RE2 lead(R"((?:[&!]\S*\s+)*(?:[|>][^\n]*\n|["'])?\s*)");
  const std::string& file = place.source->text;
  re2::StringPiece rest(file);
  rest.remove_prefix(place.offset());
  RE2::Consume(&rest, lead);
  return file.size() - rest.size();
}

}  // namespace

Location locate(const Node& scalar, std::size_t offset) {
  if (scalar.place.line == 0) return scalar.place.location();
  // Folding changes only blanks, and quoting adds a character here and there: so match up all that is not blank.
  const std::string_view file = scalar.place.source->text;
  std::size_t found = startOfText(scalar.place);
  std::size_t next = found;
  const std::string_view text = scalar.text();
  for (const char c : text.substr(0, std::min(text.find_first_not_of(blanks, offset), text.size()) + 1)) {
    if (blanks.find(c) != std::string_view::npos) continue;
    std::size_t at = file.find_first_not_of(blanks, next);
    if (at < file.size() && file[at] != c) at = file.find_first_not_of(blanks, at + 1);
    // An escaped blank, such as \n, takes one more.
    if (at < file.size() && file[at] != c && file[at - 1] == '\\') at = file.find_first_not_of(blanks, at + 1);
    if (at >= file.size() || file[at] != c) continue;
    found = at;
    next = at + 1;
  }
  return scalar.place.source->locationAt(found);
}

api::Query compileQuery(const Node& scalar, std::vector<std::string> variables, const Scope& scope) {
  return compilePart(scalar, {0, scalar.text()}, std::move(variables), scope);
}

Json evaluateOnMatrix(const Node& scalar, std::size_t offset, std::size_t length, const Json& matrix) {
  const std::string source = scalar.text().substr(offset, length);
  try {
    return compileOnMatrix(source).evaluate({.variables = Json::object({{"matrix", matrix}})});
  } catch (const cel::Error& error) {
    throw InputError(locate(scalar, offset + error.offset()), error.pointAt(source));
  }
}

void substituteMatrix(Node& node, const Json& matrix, bool isTemplate) {
  if (hasPlaceholder(node.text())) return substituteInText(node, matrix, isTemplate);
  for (Node& child : node.children) {
    substituteMatrix(child, matrix, isTemplate);
    if (!hasPlaceholder(child.key)) continue;
    Node key = keyOf(child);
    substituteInText(key, matrix, isTemplate);
    child.key = asText(key.json(), key.where());
  }
}

void escapeTemplate(Node& node) {
  if (node.scalar.isString()) node.scalar = escaped(node.text());
  for (Node& child : node.children) {
    child.key = escaped(child.key);
    escapeTemplate(child);
  }
}

Template compileTemplate(const Node& node, const std::vector<std::string>& variables, const Scope& scope) {
  if (isConstant(node)) return constant(node.json());
  if (node.isScalar()) return compileText(node, variables, scope);
  std::vector<std::pair<Template, Template>> parts;
  parts.reserve(node.children.size());
  for (const Node& child : node.children) {
    parts.emplace_back(compileTemplate(keyOf(child), variables, scope), compileTemplate(child, variables, scope));
  }
  return [parts, isList = node.isList(), where = node.where()](api::View& view, const Json& values,
                                                               const std::string& home) {
    Json result = isList ? Json::array() : Json::object();
    for (const auto& [key, value] : parts) {
      if (isList) {
        result.push(value(view, values, home));
      } else {
        result.set(asText(key(view, values, home), where), value(view, values, home));
      }
    }
    return result;
  };
}

}  // namespace settle::load
