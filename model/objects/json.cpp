#include "model/objects/json.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <optional>
#include <variant>

#include "model/objects/onlooker.hpp"
#include "model/objects/text.hpp"

namespace settle {

struct Json::Node {
  using Content = std::variant<std::string, std::vector<Json>, std::vector<Member>>;
  explicit Node(Content value) : content(std::move(value)) {}

  Content content;
  /// 0 until it is needed.
  std::atomic<std::uint64_t> hash = 0;
};

namespace {

const Json& null() {
  static const Json value;
  return value;
}

template <class Members>
auto lowerBound(Members& members, std::string_view key) {
  return std::lower_bound(members.begin(), members.end(), key,
                          [](const Json::Member& member, std::string_view sought) { return member.first < sought; });
}

void sortKeepingLast(std::vector<Json::Member>& members) {
  using Member = Json::Member;
  const auto before = [](const Member& left, const Member& right) { return left.first < right.first; };
  const auto sameKey = [](const Member& left, const Member& right) { return left.first == right.first; };
  if (!std::is_sorted(members.begin(), members.end(), before)) std::stable_sort(members.begin(), members.end(), before);
  members.erase(members.begin(), std::unique(members.rbegin(), members.rend(), sameKey).base());
}

std::string_view takeSegment(std::string_view& path) {
  const std::size_t dot = path.find('.');
  const std::string_view segment = path.substr(0, dot);
  path.remove_prefix(dot == std::string_view::npos ? path.size() : dot + 1);
  return segment;
}

std::optional<std::size_t> positionIn(const Json& list, std::string_view segment) {
  return list.isArray() ? parseInteger<std::size_t>(segment) : std::nullopt;
}

std::uint64_t mix(std::uint64_t left, std::uint64_t right) {
  const std::array pair{left, right};
  return XXH3_64bits(pair.data(), sizeof pair);
}

std::uint64_t hashText(const std::string& text) { return XXH3_64bits(text.data(), text.size()); }

}  // namespace

Json::Json(double value) : type_(Type::Double), bits_(std::bit_cast<std::int64_t>(value)) {}
Json::Json(std::string value) : type_(Type::String), node_(std::make_shared<Node>(std::move(value))) {}
Json::Json(std::string_view value) : Json(std::string(value)) {}
Json::Json(const char* value) : Json(std::string(value)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept
    : type_(std::exchange(other.type_, Type::Null)),
      bits_(std::exchange(other.bits_, 0)),
      node_(std::move(other.node_)) {}
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  type_ = other.type_;
  bits_ = other.bits_;
  node_.swap(other.node_);
  return *this;
}

Json Json::array(std::initializer_list<Json> items) { return arrayOf(std::vector<Json>(items)); }

Json Json::arrayOf(std::vector<Json> items) {
  Json result;
  result.type_ = Type::Array;
  result.node_ = std::make_shared<Node>(std::move(items));
  return result;
}

Json Json::object(std::initializer_list<Member> members) { return objectOf(std::vector<Member>(members)); }

Json Json::objectOf(std::vector<Member> members) {
  sortKeepingLast(members);
  Json result;
  result.type_ = Type::Object;
  result.node_ = std::make_shared<Node>(std::move(members));
  return result;
}

double Json::asDouble(double fallback) const {
  if (type_ == Type::Double) return std::bit_cast<double>(bits_);
  return isInt() ? static_cast<double>(bits_) : fallback;
}

const std::string& Json::asString() const {
  static const std::string none;
  return isString() ? std::get<std::string>(node_->content) : none;
}

std::span<const Json> Json::items() const {
  if (!isArray()) return {};
  return std::get<std::vector<Json>>(node_->content);
}

std::span<const Json::Member> Json::members() const {
  if (!isObject()) return {};
  Looking::report([&](Onlooker& onlooker) { onlooker.seesMembers(*this); });
  return std::get<std::vector<Member>>(node_->content);
}

std::size_t Json::size() const { return isArray() ? items().size() : members().size(); }

bool Json::contains(std::string_view key) const { return &(*this)[key] != &null(); }

const Json& Json::operator[](std::string_view key) const {
  if (!isObject()) return null();
  Looking::report([&](Onlooker& onlooker) { onlooker.seesMember(*this, key); });
  const auto& all = std::get<std::vector<Member>>(node_->content);
  // Unequal lengths settle most of a scan's comparisons, but none of a bisection's.
  constexpr std::size_t few = 16;
  if (all.size() <= few) {
    for (const auto& [name, value] : all) {
      if (name == key) return value;
    }
    return null();
  }
  const auto found = lowerBound(all, key);
  return found != all.end() && found->first == key ? found->second : null();
}

const Json& Json::operator[](std::size_t index) const { return index < items().size() ? items()[index] : null(); }

const Json& Json::at(std::string_view path) const {
  const Json* value = this;
  while (!path.empty()) {
    const std::string_view segment = takeSegment(path);
    const auto index = positionIn(*value, segment);
    value = index ? &(*value)[*index] : &(*value)[segment];
  }
  return *value;
}

Json::Node& Json::own(Type type) {
  if (isNull()) *this = type == Type::Array ? array() : object();
  if (type_ != type) throw JsonError(fmt::format("{} is not {}", dump(), type == Type::Array ? "a list" : "a map"));
  if (node_.use_count() > 1) node_ = std::make_shared<Node>(node_->content);
  node_->hash.store(0, std::memory_order_relaxed);
  return *node_;
}

Json& Json::edit(std::string_view key) {
  Looking::report([&](Onlooker& onlooker) { onlooker.seesMember(*this, key); });
  auto& all = std::get<std::vector<Member>>(own(Type::Object).content);
  auto found = lowerBound(all, key);
  if (found == all.end() || found->first != key) found = all.emplace(found, std::string(key), Json());
  return found->second;
}

Json& Json::edit(std::size_t index) {
  auto& all = std::get<std::vector<Json>>(own(Type::Array).content);
  if (index >= all.size()) throw JsonError(fmt::format("a list of {} has no item {}", all.size(), index));
  return all[index];
}

Json& Json::editAt(std::string_view path) {
  Json* value = this;
  while (!path.empty()) {
    const std::string_view segment = takeSegment(path);
    const auto index = positionIn(*value, segment);
    value = index ? &value->edit(*index) : &value->edit(segment);
  }
  return *value;
}

Json& Json::set(std::string_view key, Json value) {
  edit(key) = std::move(value);
  return *this;
}

Json& Json::setAt(std::string_view path, Json value) {
  editAt(path) = std::move(value);
  return *this;
}

Json& Json::setAll(std::vector<Member> members) {
  std::vector<Member> added;
  for (Member& member : members) {
    if (contains(member.first)) {
      edit(member.first) = std::move(member.second);
    } else {
      added.push_back(std::move(member));
    }
  }
  if (added.empty()) return *this;
  auto& all = std::get<std::vector<Member>>(own(Type::Object).content);
  all.insert(all.end(), std::move_iterator(added.begin()), std::move_iterator(added.end()));
  sortKeepingLast(all);
  return *this;
}

Json& Json::eraseAll(std::vector<std::string_view> keys) {
  std::erase_if(keys, [&](std::string_view key) { return !contains(key); });
  if (keys.empty()) return *this;
  std::ranges::sort(keys);
  std::erase_if(std::get<std::vector<Member>>(own(Type::Object).content),
                [&](const Member& member) { return std::ranges::binary_search(keys, std::string_view(member.first)); });
  return *this;
}

Json& Json::push(Json item) {
  std::get<std::vector<Json>>(own(Type::Array).content).push_back(std::move(item));
  return *this;
}

Json& Json::erase(std::string_view key) {
  if (!contains(key)) return *this;
  auto& all = std::get<std::vector<Member>>(own(Type::Object).content);
  all.erase(lowerBound(all, key));
  return *this;
}

Json& Json::erase(std::size_t index) {
  if (index >= items().size()) return *this;
  auto& all = std::get<std::vector<Json>>(own(Type::Array).content);
  all.erase(all.begin() + static_cast<std::ptrdiff_t>(index));
  return *this;
}

Json& Json::eraseAt(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  const std::string_view parent = dot == std::string_view::npos ? std::string_view() : path.substr(0, dot);
  const std::string_view last = path.substr(dot + 1);
  if (const auto index = positionIn(at(parent), last)) {
    editAt(parent).erase(*index);
  } else if (at(parent).contains(last)) {
    editAt(parent).erase(last);
  }
  return *this;
}

std::uint64_t Json::hash() const {
  auto result = static_cast<std::uint64_t>(type_);
  if (!node_) return mix(result, static_cast<std::uint64_t>(bits_));
  Looking::report([&](Onlooker& onlooker) { onlooker.seesAll(*this); });
  if (const std::uint64_t known = node_->hash.load(std::memory_order_relaxed)) return known;
  if (isString()) result = hashText(asString());
  for (const Json& item : items()) result = mix(result, item.hash());
  for (const auto& [key, value] : members()) result = mix(result ^ hashText(key), value.hash());
  node_->hash.store(result, std::memory_order_relaxed);
  return result;
}

bool operator==(const Json& left, const Json& right) {
  if (left.type_ != right.type_ || left.bits_ != right.bits_) return false;
  if (!left.node_) return true;
  Looking::report([&](Onlooker& onlooker) { onlooker.seesCompared(left, right); });
  if (left.node_ == right.node_) return true;
  const Looking reported(nullptr);
  const std::uint64_t leftHash = left.node_->hash.load(std::memory_order_relaxed);
  const std::uint64_t rightHash = right.node_->hash.load(std::memory_order_relaxed);
  if (leftHash != 0 && rightHash != 0 && leftHash != rightHash) return false;
  return left.node_->content == right.node_->content;
}

}  // namespace settle
