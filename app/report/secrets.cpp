#include "app/report/secrets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "model/objects/base64.hpp"

namespace settle::report {
namespace {

constexpr std::size_t hiddenAnywhere = 8;
constexpr std::size_t hiddenAsWord = 4;

/// Hiding every "1" or "a" in a report would leave nothing to read, so the shorter a value, the more it must stand out.
bool standsOut(std::string_view text, std::size_t offset, std::size_t length) {
  if (length >= hiddenAnywhere || length == text.size()) return true;
  const auto before = static_cast<unsigned char>(offset == 0 ? ' ' : text[offset - 1]);
  const auto after = static_cast<unsigned char>(offset + length == text.size() ? ' ' : text[offset + length]);
  if (length >= hiddenAsWord) return std::isalnum(before) == 0 && std::isalnum(after) == 0;
  return before == after && (before == '"' || before == '\'');
}

bool namesSecret(std::string_view target) {
  return target.starts_with("Secret/") || target.find(":Secret/") != std::string_view::npos;
}

}  // namespace

void Secrets::learn(const Json& document) {
  learnNames(document);
  learnValues(document);
}

void Secrets::learn(const Trace& trace) {
  const auto learnChanges = [&](const std::vector<Step::Change>& changes) {
    for (const Step::Change& change : changes) {
      names_.insert({change.key.name, change.key.ns});
      if (change.key.kind == "Secret") learnBody(change.after);
    }
  };
  learnChanges(trace.initial);
  for (const Step& step : trace.steps) {
    if (step.request && step.request->key.kind == "Secret") learnBody(step.request->body);
    learnChanges(step.changes);
  }
  // A Secret may also hold the name of its product, which is in every line of a controller that is named after it.
  std::set<std::string_view> actors;
  for (const Step& step : trace.steps) actors.insert(step.name.actor);
  for (const std::string_view actor : actors) {
    for (const auto& known : known_) {
      if (actor.starts_with(known.first)) names_.insert(known.first);
    }
  }
}

void Secrets::learnNames(const Json& document) {
  names_.insert({document.at("metadata.name").asString(), document.at("metadata.namespace").asString()});
  for (const Json& item : document.items()) learnNames(item);
  for (const auto& [key, member] : document.members()) learnNames(member);
}

void Secrets::learnValues(const Json& document) {
  if (document["kind"] == "Secret") learnBody(document);
  const bool patchesSecret = namesSecret(document["patch"].asString());
  for (const Json& item : document.items()) learnValues(item);
  for (const auto& [key, member] : document.members()) {
    if (patchesSecret) learnBody(member);
    learnValues(member);
  }
}

/// A Secret, or any kind of patch of one.
void Secrets::learnBody(const Json& body) {
  for (const auto& [field, values] : body.members()) learnField(field, values);
  for (const Json& operation : body.items()) {
    const std::string& path = operation["path"].asString();
    if (path.empty()) {
      learnBody(operation["value"]);
    } else {
      learnField(std::string_view(path).substr(1, path.find('/', 1) - 1), operation["value"]);
    }
  }
}

void Secrets::learnField(std::string_view field, const Json& values) {
  if (field != "data" && field != "stringData") return;
  for (const auto& [key, value] : values.members()) learnField(field, value);
  const std::string& text = values.asString();
  // A scenario's expression is no value. What it yields is learnt from the run.
  if (text.starts_with("${") && text.ends_with('}')) return;
  if (field == "data") {
    add(decodeBase64(text).value_or(""), text);
  } else {
    add(text, encodeBase64(text));
  }
}

void Secrets::add(const std::string& plain, const std::string& encoded) {
  if (encoded.empty() || known_.contains(encoded)) return;
  known_.insert({encoded, {.number = ++count_, .base64 = true}});
  const std::string quoted = Json(plain).dump();
  const std::string trimmed = plain.substr(0, plain.find_last_not_of("\r\n") + 1);
  for (const std::string& spelling : {plain, trimmed, quoted.substr(1, quoted.size() - 2)}) {
    if (!spelling.empty()) known_.insert({spelling, {.number = count_}});
  }
}

// The sorted values serve as a trie, so most places of a text cost one look-up, however many values there are.
std::vector<Secrets::Known::const_iterator> Secrets::candidatesAt(std::string_view text) const {
  std::vector<Known::const_iterator> found;
  for (std::size_t length = 1; length <= std::min(text.size(), hiddenAnywhere); ++length) {
    const std::string_view head = text.substr(0, length);
    auto entry = known_.lower_bound(head);
    const auto fits = [&] { return entry != known_.end() && entry->first.starts_with(head); };
    if (!fits()) break;
    if (length < hiddenAnywhere && entry->first == head) found.push_back(entry);
    for (; length == hiddenAnywhere && fits(); ++entry) found.push_back(entry);
  }
  return found;
}

std::string Secrets::rewrite(std::string_view text, Replace replace) const {
  if (empty()) return std::string(text);
  std::string result;
  std::size_t copied = 0;
  // Where the last occurrence of each value ends. One that overlaps it does not count.
  std::map<const Spelling*, std::size_t> ends;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const Spelling* longest = nullptr;
    std::size_t end = at;
    for (const auto entry : candidatesAt(text.substr(at))) {
      const auto& [value, spelling] = *entry;
      const auto last = ends.find(&spelling);
      if ((last != ends.end() && last->second > at) || !text.substr(at).starts_with(value)) continue;
      ends[&spelling] = at + value.size();
      if (names_.contains(value) || !standsOut(text, at, value.size())) continue;
      longest = &spelling;
      end = at + value.size();
    }
    if (longest == nullptr) continue;
    if (at >= copied) result.append(text.substr(copied, at - copied)) += replace(*longest);
    copied = std::max(copied, end);
  }
  return result.append(text.substr(copied));
}

Json Secrets::rewrite(const Json& value, Replace replace, bool inSecret) const {
  if (value.isString()) {
    const auto whole = inSecret ? known_.find(value.asString()) : known_.end();
    return whole == known_.end() ? rewrite(value.asString(), replace) : replace(whole->second);
  }
  Json result = value;
  for (std::size_t index = 0; index < value.items().size(); ++index) {
    result.edit(index) = rewrite(value[index], replace, inSecret);
  }
  for (const auto& [key, member] : value.members()) {
    result.set(key, rewrite(member, replace, inSecret || (key == "stringData" && member.isObject())));
  }
  return result;
}

std::string Secrets::hide(std::string_view text) const {
  return rewrite(text, [](const Spelling& spelling) { return fmt::format("<secret {}>", spelling.number); });
}

Json Secrets::hideIn(const Json& value) const {
  if (empty()) return value;
  return rewrite(value, [](const Spelling& spelling) { return fmt::format("<secret {}>", spelling.number); }, false);
}

Json Secrets::substitute(const Json& value) const {
  const Replace madeUp = [](const Spelling& spelling) {
    const std::string plain = fmt::format("redacted-{:03}", spelling.number);
    return spelling.base64 ? encodeBase64(plain) : plain;
  };
  return empty() ? value : rewrite(value, madeUp, false);
}

}  // namespace settle::report
