#include "app/report/pictures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "app/report/folding.hpp"
#include "app/report/words.hpp"
#include "embedded/viewer.hpp"
#include "model/api/view.hpp"

namespace settle::report {
namespace {

/// The versions of objects in a run, each stored once however often it comes back.
class Versions {
 public:
  explicit Versions(const Secrets& secrets) : secrets_(secrets) {}

  /// Each as [name, version], with -1 for an object that is gone.
  Json refer(const std::vector<Step::Change>& changes) {
    Json references = Json::array();
    for (const Step::Change& change : changes) {
      references.push(Json::array({printable(nameOf(change.key)), change.after ? indexOf(change.after) : -1}));
    }
    return references;
  }

  [[nodiscard]] const Json& all() const { return all_; }

 private:
  std::int64_t indexOf(Json object) {
    object.eraseAt("metadata.managedFields").eraseAt("metadata.resourceVersion");
    const auto [entry, added] = indexes_.try_emplace(object, static_cast<std::int64_t>(all_.size()));
    if (added) all_.push(readable(secrets_.hideIn(object)));
    return entry->second;
  }

  const Secrets& secrets_;
  std::unordered_map<Json, std::int64_t, JsonHash> indexes_;
  Json all_ = Json::array();
};

Json lineJson(const Line& line) {
  constexpr std::array tones{"plain", "edit", "fault", "failure"};
  Json json = Json::object(
      {{"actor", line.actor}, {"action", line.action}, {"tone", tones.at(static_cast<std::size_t>(line.tone))}});
  const auto text = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) json.set(key, value);
  };
  const auto texts = [&](std::string_view key, const std::vector<std::string>& values) {
    if (!values.empty()) json.set(key, Json::arrayOf({values.begin(), values.end()}));
  };
  text("result", line.result);
  text("ending", line.ending);
  text("where", nearby(line.where).text());
  texts("changes", line.changes);
  texts("staleness", line.staleness);
  texts("events", line.events);
  texts("log", line.log);
  return json;
}

Json causeJson(const std::vector<const Judgement*>& cause) {
  Json json = Json::object({{"properties", Json::array()}, {"steps", Json::array()}, {"passages", Json::array()}});
  for (const Judgement* judgement : cause) {
    Json property =
        Json::object({{"name", printable(judgement->name)}, {"violated", judgement->verdict == Verdict::Violated}});
    property.set("statement", judgement->statement);
    if (judgement->verdict == Verdict::Violated) property.set("summary", summaryOf(*judgement));
    if (judgement->run) {
      for (const std::string& clue : tellClues(judgement->run->trace.cause, judgement->run->secrets)) {
        property.edit("clues").push(clue);
      }
    }
    json.edit("properties").push(std::move(property));
  }
  json.set("case", printable(cause.front()->caseLabel));
  if (!cause.front()->run) return json;
  const auto& [trace, secrets, story] = *cause.front()->run;
  Versions versions(secrets);
  json.set("initial", versions.refer(trace.initial))
      .set("needs", story.needs)
      .set("object", printable(trace.cause.object));
  json.set("epilogue", Json::arrayOf({story.epilogue.begin(), story.epilogue.end()}));
  if (trace.loopStart) json.set("loopStart", *trace.loopStart);
  for (std::size_t index = 0; index < trace.steps.size(); ++index) {
    Json step = lineJson(story.lines[index]);
    if (!trace.steps[index].changes.empty()) step.set("writes", versions.refer(trace.steps[index].changes));
    json.edit("steps").push(std::move(step));
  }
  for (const Passage& passage : fold(trace, story)) {
    json.edit("passages")
        .push(
            lineJson(passage.line).set("first", passage.first).set("last", passage.last).set("folded", passage.folded));
  }
  return json.set("versions", versions.all());
}

/// Mermaid reads `#59;` as a character, so anything that its grammar or HTML could take for more is written that way.
std::string mermaidText(std::string_view text) {
  std::string result;
  for (const char character : clipped(text, 90)) {
    const bool plain = std::string_view("#;<>&\"%`$\\{}").find(character) == std::string_view::npos;
    result += plain ? std::string(1, character) : fmt::format("#{};", static_cast<int>(character));
  }
  return result;
}

class Diagram {
 public:
  explicit Diagram(const Run& run) : run_(run) {}

  std::string draw(const std::string& conclusion) {
    const std::size_t count = run_.trace.steps.size();
    const std::size_t loopStart = run_.trace.loopStart.value_or(count);
    bool inLoop = false;
    for (const Passage& passage : fold(run_.trace, run_.story)) {
      if (passage.first >= loopStart && !std::exchange(inLoop, true)) body_ += "  loop for ever\n";
      add(passage);
    }
    if (inLoop) body_ += "  end\n";
    if (run_.trace.loopStart == count) body_ += fmt::format("  Note over {}: at rest for ever\n", lane(cluster));
    const std::string last = lane(cluster);
    std::string text = "sequenceDiagram\n";
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      text += fmt::format("  participant p{} as {}\n", index, mermaidText(lanes_[index]));
    }
    return text + body_ + fmt::format("  Note over {}: {}\n", last, mermaidText(conclusion));
  }

 private:
  static constexpr const char* cluster = "API server";

  std::string lane(const std::string& name) {
    addOnce(lanes_, name);
    return fmt::format("p{}", std::find(lanes_.begin(), lanes_.end(), name) - lanes_.begin());
  }

  void add(const Passage& passage) {
    const Line& line = passage.line;
    std::vector<std::string> parts{
        fmt::format("{}. {}", passage.first + 1, line.action.empty() ? line.ending : line.action)};
    if (!line.result.empty()) parts.push_back(line.result);
    for (const auto* details : {&line.changes, &line.staleness}) {
      parts.insert(parts.end(), details->begin(), details->begin() + std::min<std::ptrdiff_t>(2, std::ssize(*details)));
    }
    if (!line.ending.empty() && !line.action.empty()) parts.push_back(line.ending);
    for (std::string& part : parts) part = mermaidText(part);
    const std::string from = lane(line.actor.empty() ? cluster : line.actor);
    const auto& request = run_.trace.steps[passage.first].request;
    if (passage.folded || !request || line.action.empty()) {
      body_ += fmt::format("  Note over {}: {}\n", from, joined(parts, "<br/>"));
      return;
    }
    const std::string to =
        lane(request->key.store == api::mainStore ? cluster : "store " + printable(request->key.store));
    const bool failed = line.tone == Line::Tone::Fault || line.tone == Line::Tone::Failure;
    body_ += fmt::format("  {}{}{}: {}\n", from, failed ? "-x" : "->>", to, joined(parts, "<br/>"));
  }

  const Run& run_;
  std::vector<std::string> lanes_;
  std::string body_;
};

}  // namespace

std::string htmlOf(const Page& page) {
  Json data = Json::object({{"title", page.title}, {"verdict", page.verdict}, {"causes", Json::array()}});
  for (const auto& cause : page.causes) data.edit("causes").push(causeJson(cause));
  // Without a `<`, nothing in the data can end its script element or open a comment.
  std::string payload;
  for (const char character : data.dump()) payload += character == '<' ? "\\u003c" : std::string(1, character);
  std::string html(embedded::viewer().at("page.html"));
  const auto fill = [&](std::string_view mark, std::string_view content) {
    html.replace(html.find(mark), mark.size(), content);
  };
  fill("/*style*/", embedded::viewer().at("page.css"));
  fill("/*script*/", embedded::viewer().at("page.js"));
  fill("/*data*/", payload);
  return html;
}

std::string mermaidOf(const Page& page) {
  for (const auto& cause : page.causes) {
    const Judgement& first = *cause.front();
    if (!first.run) continue;
    const bool violated = first.verdict == Verdict::Violated;
    return Diagram(*first.run)
        .draw(printable(first.name) + (violated ? " is violated" : " is not shown to be violated"));
  }
  return fmt::format("sequenceDiagram\n  participant p0 as settle\n  Note over p0: {}\n",
                     mermaidText(page.title + ": no counterexample to draw"));
}

}  // namespace settle::report
