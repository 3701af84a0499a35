#include "app/report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "app/report/diff.hpp"
#include "app/report/folding.hpp"

namespace settle::report {
namespace {

constexpr std::size_t mostDetails = 3;
constexpr std::size_t mostClues = 6;
constexpr std::size_t mostStatement = 200;
constexpr std::size_t mostNotes = 4;

std::string padded(const std::string& text, std::size_t width) {
  return text + std::string(width - std::min(width, widthOf(text)), ' ');
}

std::vector<std::string> atMost(std::vector<std::string> lines, std::size_t limit, std::size_t width) {
  const std::string more = lines.size() > limit ? fmt::format("  (+{} more)", lines.size() - limit) : "";
  lines.resize(std::min(lines.size(), limit));
  for (std::string& line : lines) line = clipped(line, width - (&line == &lines.back() ? more.size() : 0));
  if (!lines.empty()) lines.back() += more;
  return lines;
}

std::string numberOf(const Passage& passage) {
  return passage.first == passage.last ? std::to_string(passage.first + 1)
                                       : fmt::format("{}-{}", passage.first + 1, passage.last + 1);
}

Ink inkOf(const Passage& passage) {
  switch (passage.line.tone) {
    case Line::Tone::Edit:
      return Ink::Blue;
    case Line::Tone::Fault:
      return Ink::Yellow;
    case Line::Tone::Failure:
      return Ink::Red;
    case Line::Tone::Plain:
      break;
  }
  return passage.folded ? Ink::Faint : Ink::Plain;
}

/// Lays steps out in four columns: number, actor, what happened, source line.
class Table {
 public:
  Table(std::span<const Passage> passages, Style style) : style_(style) {
    for (const Passage& passage : passages) {
      numberWidth_ = std::max(numberWidth_, numberOf(passage).size());
      actorWidth_ = std::clamp(widthOf(passage.line.actor), actorWidth_, widestActor);
    }
  }

  [[nodiscard]] std::string row(const Passage& passage) const {
    const Line& line = passage.line;
    const std::string source = clipped(
        Location{std::filesystem::path(line.where.file).filename().string(), line.where.line}.text(), widestSource);
    const std::size_t headWidth = bodyWidth() - (source.empty() ? 0 : widthOf(source) + 2);
    const std::size_t indent = line.reconcile && *line.reconcile != passage.first ? 2 : 0;

    std::vector<std::string> changes = line.changes;
    std::string ending = line.ending;
    std::string head = line.action.empty() ? std::exchange(ending, "") : line.action;
    if (!line.result.empty()) head += (line.tone == Line::Tone::Fault ? "  " : ": ") + line.result;
    if (changes.size() == 1 && indent + widthOf(head) + 2 + widthOf(changes[0]) <= headWidth) {
      head += "  " + std::exchange(changes, {}).front();
    }

    std::vector<std::string> heads = prose(head, headWidth - indent);
    const std::string first = std::string(indent, ' ') + heads.front();
    std::string text = fmt::format("  {:>{}}  {}  {}", numberOf(passage), numberWidth_,
                                   padded(clipped(line.actor, actorWidth_), actorWidth_),
                                   style_.paint(inkOf(passage), source.empty() ? first : padded(first, headWidth)));
    text += (source.empty() ? "" : "  " + style_.paint(Ink::Faint, source)) + "\n";
    const auto below = [&](Ink ink, std::size_t depth, std::span<const std::string> lines) {
      for (const std::string& detail : lines) {
        text += std::string(screenWidth - bodyWidth() + depth, ' ') + style_.paint(ink, detail) + "\n";
      }
    };
    below(inkOf(passage), indent, std::span(heads).subspan(1));
    below(Ink::Plain, indent + 2, details(changes, mostDetails));
    below(Ink::Yellow, indent + 2, details(line.staleness, mostDetails));
    if (style_.verbose) below(Ink::Faint, indent + 2, line.events);
    std::vector<std::string> log = line.log;
    for (std::string& entry : log) entry.insert(0, "logs: ");
    below(Ink::Faint, 2, details(log, 2));
    if (!ending.empty())
      below(line.tone == Line::Tone::Failure ? Ink::Red : Ink::Plain, 2, prose(ending, bodyWidth() - 2));
    return text;
  }

 private:
  static constexpr std::size_t widestActor = 24;
  static constexpr std::size_t widestSource = 40;

  [[nodiscard]] std::size_t bodyWidth() const { return screenWidth - numberWidth_ - actorWidth_ - 6; }

  [[nodiscard]] std::vector<std::string> details(const std::vector<std::string>& lines, std::size_t limit) const {
    return style_.verbose ? lines : atMost(lines, limit, bodyWidth() - 4);
  }

  [[nodiscard]] std::vector<std::string> prose(const std::string& text, std::size_t width) const {
    std::vector<std::string> lines = wrapped(style_.verbose ? text : clipped(text, width * 5 / 2), width);
    for (std::string& line : lines) line = style_.verbose ? line : clipped(line, width);
    return lines;
  }

  Style style_;
  std::size_t numberWidth_ = 0;
  std::size_t actorWidth_ = 0;
};

std::string namesWith(const Outcome& outcome, Verdict verdict) {
  std::vector<std::string> names;
  for (const Judgement& judgement : outcome.properties) {
    if (judgement.verdict == verdict) names.push_back(printable(judgement.name));
  }
  return joined(names, ", ");
}

std::string headline(const Outcome& outcome, const Style& style) {
  const CheckResult& total = outcome.total;
  std::string verdict = style.paint(Ink::Green, outcome.simulated ? "NOTHING FOUND" : "HOLDS");
  if (total.verdict == Verdict::Violated) verdict = style.paint(Ink::Red, "VIOLATED");
  if (total.verdict == Verdict::Unchecked) verdict = style.paint(Ink::Yellow, "INCONCLUSIVE");
  // A time would make every log differ from the last, so only a terminal gets one.
  return fmt::format("{}  {}: {}{}, {}{}\n", verdict, outcome.title(),
                     outcome.cases > 1 ? counted(outcome.cases, "case") + ", " : "", counted(total.states, "state"),
                     counted(total.transitions, "transition"),
                     style.colour ? fmt::format(", {:.2f} s", outcome.seconds) : "");
}

std::string notReachedText(const Outcome& outcome) {
  std::map<std::string, std::vector<std::string>> linesOf;
  for (const Location& call : outcome.callsNotReached) linesOf[nearby(call).file].push_back(std::to_string(call.line));
  std::vector<std::string> files;
  files.reserve(linesOf.size());
  for (const auto& [file, lines] : linesOf) files.push_back(printable(file) + ":" + joined(lines, ", "));
  return "the controller's calls at " + joined(files, "; ") +
         " were never reached, so the verdict says nothing of them";
}

void flatten(const std::string& prefix, const Json& map, std::vector<std::string>& parts) {
  for (const auto& [key, value] : map.members()) {
    if (value.isObject() && !value.empty()) {
      flatten(prefix + key + ".", value, parts);
    } else {
      parts.push_back(prefix + key + "=" + (value.isString() ? value.asString() : inlineText(value)));
    }
  }
}

}  // namespace

std::string stepsText(const Run& run, const Style& style) {
  const std::vector<Passage> passages = style.verbose ? unfolded(run.story) : fold(run.trace, run.story);
  const Table table(passages, style);
  const std::size_t count = run.trace.steps.size();
  const std::size_t loopStart = run.trace.loopStart.value_or(count);
  std::string text;
  bool inLoop = false;
  const auto enterLoop = [&] {
    if (std::exchange(inLoop, true)) return;
    text += style.paint(Ink::Bold, fmt::format("  Loop: steps {} to {} repeat for ever.", loopStart + 1, count)) + "\n";
  };
  for (const Passage& passage : passages) {
    if (passage.first >= loopStart) enterLoop();
    text += table.row(passage);
  }
  if (loopStart < count) enterLoop();
  if (run.trace.loopStart == count) {
    text += style.paint(Ink::Bold, "  At rest: nothing is left to happen, so this state stays for ever.") + "\n";
  }
  const auto& notes = run.story.epilogue;
  for (const std::string& note : style.verbose ? notes : atMost(notes, mostNotes, 3 * screenWidth)) {
    text += paragraph("  - ", note);
  }
  return text;
}

std::string stepText(const Run& run, std::size_t index, const Style& style) {
  const Passage passage{.first = index, .last = index, .line = run.story.lines.at(index)};
  return Table({&passage, 1}, {.colour = style.colour, .verbose = true}).row(passage);
}

std::string causeText(std::span<const Judgement* const> violated, const Style& style) {
  std::string text;

  for (const Judgement* judgement : violated) {
    text += fmt::format(
        "{} {}  {}\n", style.paint(Ink::Red, "Violated:"), style.paint(Ink::Bold, printable(judgement->name)),
        style.paint(Ink::Faint, judgement->statement.empty() ? "(built in)" : printable(judgement->where.text())));
    if (const std::string& stated = judgement->statement; !stated.empty()) {
      text += style.paint(Ink::Faint, paragraph("  ", style.verbose ? stated : clipped(stated, mostStatement)));
    }
    text += paragraph("  ", summaryOf(*judgement));
    if (!judgement->run) continue;
    const auto clues = tellClues(judgement->run->trace.cause, judgement->run->secrets);
    for (const std::string& clue : style.verbose ? clues : atMost(clues, mostClues, 2 * screenWidth)) {
      text += paragraph("    ", clue);
    }
  }
  const Judgement& first = *violated.front();
  if (!first.caseLabel.empty()) text += paragraph("  ", "In the case " + printable(first.caseLabel) + ".");
  if (!first.run) return text;
  const Run& run = *first.run;
  text += fmt::format("  It takes {}, in {}{}.\n\n", run.story.needs, counted(run.trace.steps.size(), "step"),
                      style.verbose ? "" : " (--verbose shows them all)");
  return text + stepsText(run, style);
}

std::string verdictsText(const Outcome& outcome, const Style& style) {
  std::string text = headline(outcome, style);
  const auto add = [&](const std::string& label, const std::string& content) {
    if (!content.empty()) text += paragraph("  " + padded(label, 11), content);
  };
  const bool finished = outcome.total.inconclusive.empty();
  add("violated", namesWith(outcome, Verdict::Violated));
  add("holds", namesWith(outcome, Verdict::Holds));
  const std::string unchecked = namesWith(outcome, Verdict::Unchecked);
  const bool stoppedEarly = finished && !outcome.simulated && outcome.total.verdict == Verdict::Violated;
  add(outcome.simulated ? "unproven" : "unchecked",
      unchecked + (stoppedEarly && !unchecked.empty() ? " (--all judges them too)" : ""));
  add("assuming", assumptionsText(outcome.total.assumptions));
  if (!outcome.callsNotReached.empty()) add("not run", notReachedText(outcome));
  for (const Judgement& judgement : outcome.properties) add("trace", printable(judgement.traceFile));
  if (outcome.simulated && outcome.total.verdict == Verdict::Holds) {
    text += "Random runs are no proof: `settle check` explores every behaviour.\n";
  }
  return finished ? text : text + "\n" + inconclusiveText(outcome);
}

std::string outcomeText(const Outcome& outcome, const Style& style) {
  std::string text;
  for (const auto& cause : outcome.causes()) text += causeText(cause, style) + "\n";
  return text + verdictsText(outcome, style);
}

std::string inconclusiveText(const Outcome& outcome) {
  constexpr std::size_t mostParts = 6;
  const CheckResult& total = outcome.total;
  std::string text = paragraph("", total.inconclusive);
  if (outcome.simulated) return text;
  if (!total.finishedStage) {
    text += "It finished no stage, not even that of the runs without faults.\n";
  } else if (*total.finishedStage == 0) {
    text += "It finished the stage without faults: every such run was judged.\n";
  } else {
    text += fmt::format("It finished the stage of up to {}: every such run was judged.\n",
                        counted(*total.finishedStage, "fault"));
  }
  if (!total.parts.empty()) text += "These parts of the state took the most values:\n";
  for (const CheckResult::Part& part : std::span(total.parts).first(std::min(mostParts, total.parts.size()))) {
    const std::string fields = part.fields.empty() ? "" : ": " + listed(part.fields, 4);
    text += paragraph(fmt::format("  {:>10}  ", grouped(part.values)), printable(part.name + fields));
  }
  return text +
         "Raise the limit, or explore less: bound a fault (--set faults.crashes=1, faults.apiErrors=1, "
         "faults.cacheLag=1)\n"
         "or the edits (--set edits.budget=1). `settle simulate` takes random runs at any size.\n";
}

std::string assumptionsText(const Json& assumptions) {
  std::vector<std::string> unbounded;
  std::vector<std::string> off;
  Json others = assumptions;
  for (const auto& [fault, setting] : assumptions["faults"].members()) {
    if (setting != "any" && setting != 0) continue;
    (setting == 0 ? off : unbounded).push_back(fault);
    others.edit("faults").erase(fault);
  }
  if (others["faults"].empty()) others.erase("faults");
  std::vector<std::string> parts;
  if (!unbounded.empty()) parts.push_back("any number of " + joined(unbounded, ", "));
  if (!off.empty()) parts.push_back("no " + joined(off, ", "));
  flatten("", others, parts);
  return printable(joined(parts, "; "));
}

}  // namespace settle::report
