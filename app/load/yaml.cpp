// YAML text to nodes: the one file that pays for yaml-cpp's headers.
#include "app/load/yaml.hpp"

#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <functional>
#include <sstream>
#include <system_error>
#include <unordered_map>

#include "app/load/documents.hpp"
#include "model/objects/base64.hpp"

namespace settle::load {
namespace {

constexpr std::size_t mostMebibytes = 16;
constexpr std::size_t mostBytes = mostMebibytes << 20U;
constexpr std::size_t mostValues = 500'000;
constexpr std::size_t mostDepth = 150;

/// What a value costs once its aliases are expanded.
struct Size {
  std::size_t values = 0;
  std::size_t bytes = 0;
};

std::size_t depthOf(const Node& node) {
  std::size_t deepest = 0;
  for (const Node& child : node.children) deepest = std::max(deepest, depthOf(child));
  return deepest + (node.isScalar() ? 0 : 1);
}

bool isUtf8(const std::string& text) {
  static const RE2 anyText("(?s).*");
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }) || RE2::FullMatch(text, anyText);
}

bool isMergeKey(const Node& member) { return member.keyIsPlain && member.key == "<<"; }

/// Refuses duplicate keys, and puts the members of merged maps in place of `<<`.
void finishMap(Node& map) {
  std::unordered_map<std::string_view, const Node*> own;
  for (const Node& member : map.children) {
    const auto [first, fresh] = own.emplace(member.key, &member);
    if (fresh || isMergeKey(member)) continue;
    member.fail(fmt::format("duplicate key '{}'; the first is on line {}", member.key, first->second->keyPlace.line));
  }
  std::vector<Node> merged;
  for (const Node& merge : map.children) {
    if (!isMergeKey(merge)) continue;
    for (const Node& from : merge.isList() ? std::span(merge.children) : std::span(&merge, 1)) {
      if (!from.isMap()) merge.fail("'<<' merges a map or a list of maps, but this is " + from.describe());
      for (const Node& member : from.children) {
        const auto [kept, fresh] = own.emplace(member.key, &member);
        if (fresh) merged.push_back(member);
        const bool writtenBefore =
            std::less_equal()(map.children.data(), kept->second) && std::less()(kept->second, &merge);
        if (!writtenBefore || kept->second->json() == member.json()) continue;
        kept->second->fail(
            fmt::format("the '<<' on line {} also sets '{}'. YAML keeps this value but kubectl the merged one: "
                        "put '<<' first",
                        merge.keyPlace.line, member.key));
      }
    }
  }
  std::erase_if(map.children, isMergeKey);
  map.children.insert(map.children.begin(), merged.begin(), merged.end());
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  std::vector<Node> takeDocuments() {
    // yaml-cpp lets a quote that is never closed swallow the rest of the file.
    static const RE2 unclosed(R"((?s)(?:[&!]\S*\s+)*(?:"(?:\\.|[^"\\])*|'(?:[^']|'')*))");
    if (RE2::FullMatch(source_->text.substr(placeOf(lastScalar_).offset()), unclosed)) {
      fail(lastScalar_, "not valid YAML: this quote is never closed");
    }
    return std::move(documents_);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray comma, yaml-cpp reports empty documents for ever.
    if (std::exchange(lastStart_, mark.pos) == mark.pos) fail(mark, "not valid YAML: a document cannot start here");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Size before = count(mark, {1, 0});
    finish({.place = placeOf(mark)}, anchor, before);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(mark, "this alias stands inside the value that it names");
    const Size before = count(mark, found->second.size);
    checkDepth(mark, depthOf(found->second.node));
    finish(found->second.node, YAML::NullAnchor, before);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const Size before = count(mark, {1, text.size()});
    lastScalar_ = mark;
    Node node{.place = placeOf(mark), .keyIsPlain = tag == "?"};
    node.scalar = expectsKey() ? Json(text) : valueOf(mark, tag, text);
    if (!node.scalar.isString()) node.spelling = text;
    if (!isUtf8(node.text())) fail(mark, "this text is not valid UTF-8; save the file as UTF-8");
    finish(std::move(node), anchor, before);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, Node::Type::List, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, Node::Type::Map, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    Size before;
    /// Set between a key and its value.
    Node key;
  };
  struct Anchored {
    Node node;
    Size size;
  };

  [[nodiscard]] Place placeOf(const YAML::Mark& mark) const { return {source_, mark.line + 1, mark.column + 1}; }
  [[noreturn]] void fail(const YAML::Mark& mark, const std::string& cause) const {
    throw InputError(placeOf(mark).location(), cause);
  }
  [[nodiscard]] bool expectsKey() const { return !open_.empty() && open_.back().node.isMap() && !open_.back().key; }

  [[nodiscard]] Json valueOf(const YAML::Mark& mark, std::string_view tag, const std::string& text) const {
    constexpr std::string_view standard = "tag:yaml.org,2002:";
    const std::string_view type = tag.starts_with(standard) ? tag.substr(standard.size()) : "";
    if (type == "binary") {
      // yaml-cpp's own decoder gives no bytes for bad text, and reads outside its table for text that is not ASCII.
      std::string digits = text;
      std::erase_if(digits, [](char c) { return c == ' ' || c == '\t'; });
      if (const auto bytes = decodeBase64(digits)) return *bytes;
      fail(mark, "this !!binary value is not base64");
    }
    const bool typed = type == "int" || type == "float" || type == "bool" || type == "null";
    if (tag != "?" && !typed) return text;
    Json value = typedScalar(text);
    if (typed && value.isString()) fail(mark, fmt::format("'{}' is no !!{}", text, type));
    if (!std::isfinite(value.asDouble())) fail(mark, fmt::format("JSON has no number {}; put it in quotes", text));
    return value;
  }

  /// Returns the total before.
  Size count(const YAML::Mark& mark, Size more) {
    const Size before = std::exchange(total_, {total_.values + more.values, total_.bytes + more.bytes});
    if (total_.values > mostValues || total_.bytes > 2 * mostBytes) {
      fail(mark, fmt::format("with its aliases expanded, the file passes the limit of {} values or {} MiB", mostValues,
                             2 * mostMebibytes));
    }
    return before;
  }

  void checkDepth(const YAML::Mark& mark, std::size_t more) const {
    if (open_.size() + more > mostDepth)
      fail(mark, fmt::format("nested deeper than the limit of {} levels", mostDepth));
  }

  void open(const YAML::Mark& mark, Node::Type type, YAML::anchor_t anchor) {
    checkDepth(mark, 1);
    open_.push_back({.node = {.type = type, .place = placeOf(mark)}, .anchor = anchor, .before = count(mark, {1, 0})});
  }

  void close() {
    Open last = std::move(open_.back());
    open_.pop_back();
    if (last.node.isMap()) finishMap(last.node);
    finish(std::move(last.node), last.anchor, last.before);
  }

  void finish(Node node, YAML::anchor_t anchor, Size before) {
    if (anchor != YAML::NullAnchor) {
      const Size size{total_.values - before.values, total_.bytes - before.bytes};
      // The copy counts too, or anchors within anchors would multiply the memory.
      total_.values += size.values;
      anchors_[anchor] = {node, size};
    }
    if (open_.empty()) {
      if (node) documents_.push_back(std::move(node));
    } else if (expectsKey()) {
      if (node.isMap()) node.fail("a map stands where a key should; if this is a template, render it first");
      if (!node.isScalar() || !node) node.fail("a key must be text, but this is " + node.describe());
      node.makeText();
      open_.back().key = std::move(node);
    } else {
      const Node key = std::exchange(open_.back().key, {});
      node.key = key.text();
      node.keyIsPlain = key.keyIsPlain;
      node.keyPlace = key.place;
      open_.back().node.children.push_back(std::move(node));
    }
  }

  std::shared_ptr<const Source> source_;
  std::vector<Open> open_;
  std::unordered_map<YAML::anchor_t, Anchored> anchors_;
  std::vector<Node> documents_;
  Size total_;
  int lastStart_ = -1;
  YAML::Mark lastScalar_;
};

void checkSize(std::string_view text, const std::string& file) {
  if (text.size() > mostBytes) {
    throw InputError({file}, fmt::format("larger than the limit of {} MiB; split the file", mostMebibytes));
  }
  // yaml-cpp scans a whole [...] or {...} before it reports any of it, so these cannot wait for the tree's own count.
  const auto marks = std::ranges::count_if(text, [](char c) { return c == ',' || c == '[' || c == '{' || c == '?'; });
  if (std::cmp_greater(marks, mostValues)) {
    throw InputError({file}, fmt::format("more than the limit of {} values; split the file", mostValues));
  }
}

/// What people most often mean when yaml-cpp gives up here. It may notice a fault only on the next line.
std::string hintAt(const Place& place, const std::string& complaint) {
  const auto lineAt = [&](int line) {
    const std::string_view rest = std::string_view(place.source->text).substr(Place{place.source, line, 1}.offset());
    return rest.substr(0, rest.find('\n'));
  };
  const std::string_view line = lineAt(place.line);
  const std::string nearby = fmt::format("{}\n{}", lineAt(place.line - 1), line);
  if (nearby.find("\u00A0") != std::string::npos) return "; replace the no-break space here or on the line above";
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    return "; indent with spaces, not tabs";
  }
  if (line.starts_with("```")) return "; remove the Markdown fence";
  if (line.find("{{") != std::string_view::npos) return "; if this is a template, render it first";
  if (line.find("${") != std::string_view::npos) return "; put a value with ${...} in quotes";
  if (complaint == YAML::ErrorMsg::MAP_VALUE)
    return "; check the indentation, and put a value that holds ': ' in quotes";
  return "";
}

}  // namespace

std::vector<Node> parseDocuments(std::string_view bytes, const std::string& file) {
  checkSize(bytes, file);
  std::string plain = plainText(bytes, file);
  // YAML also ends a line at a lone carriage return, but yaml-cpp does not.
  if (plain.find('\n') == std::string::npos) std::ranges::replace(plain, '\r', '\n');
  const auto source = std::make_shared<const Source>(file, std::move(plain));
  std::istringstream input(source->text);
  TreeBuilder builder(source);
  try {
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const Place place{source, error.mark.line + 1, error.mark.column + 1};
    try {
      // JSON may write a character as a pair of surrogates, which YAML forbids.
      if (error.msg.starts_with(YAML::ErrorMsg::INVALID_UNICODE))
        return {Node::of(Json::parse(source->text), {source})};
    } catch (const JsonError&) {
      throw InputError(place.location(), "not valid YAML: " + error.msg);
    }
    throw InputError(place.location(), "not valid YAML: " + error.msg + hintAt(place, error.msg));
  }
  return builder.takeDocuments();
}

std::string readBytes(const std::filesystem::path& file, const Location& namedAt) {
  std::ifstream input(file, std::ios::binary);
  std::string text;
  std::array<char, 1U << 16U> block{};
  while (text.size() <= mostBytes && input.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), static_cast<std::size_t>(input.gcount()));
  }
  if (!input && !input.eof()) {
    throw InputError(namedAt, fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)));
  }
  return text;
}

std::vector<Node> readDocuments(const std::filesystem::path& file, const Location& namedAt) {
  return parseDocuments(readBytes(file, namedAt), file.string());
}

}  // namespace settle::load

namespace settle {

std::string plainText(std::string_view bytes, const std::string& file) {
  std::string text(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  if (const bool bigEndian = bytes.starts_with("\xFE\xFF"); bigEndian || bytes.starts_with("\xFF\xFE")) {
    std::u16string units;
    for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
      const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[at + (second ? 1 : 0)]); };
      units += static_cast<char16_t>((byte(!bigEndian) << 8U) | byte(bigEndian));
    }
    try {
      text = boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
    } catch (const boost::locale::conv::conversion_error&) {
      throw InputError({file}, "this text is not valid UTF-16; save the file as UTF-8");
    }
  }
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    const auto line = std::ranges::count(std::string_view(text).substr(0, zero), '\n') + 1;
    throw InputError({file, static_cast<int>(line)}, "there is a zero byte here; save the file as UTF-8 text");
  }
  return text;
}

std::vector<Json> parseYaml(std::string_view text, const std::string& file) {
  std::vector<Json> documents;
  for (load::Node& document : load::parseDocuments(text, file)) {
    load::typeKeys(document);
    documents.push_back(document.json());
  }
  return documents;
}

}  // namespace settle
