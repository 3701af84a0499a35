#include "app/cli/publish.hpp"

#include <ostream>

#include "app/cli/files.hpp"
#include "app/cli/last_words.hpp"

namespace settle::cli {

void publishTests(const Invocation& call, std::span<const report::TestCase> tests) {
  const Console& console = call.console;
  if (console.variable("GITHUB_ACTIONS") == "true") {
    // The runner reads both streams.
    (call.arguments.json ? console.err : console.out)
        << report::githubAnnotations(tests, console.variable("GITHUB_WORKSPACE"));
  }
  if (!call.arguments.junit.empty()) writeFile(call.arguments.junit, report::junitXml(tests));
}

void publishingErrors(const Invocation& call, const std::string& file, const std::function<void()>& work) {
  const auto publish = [&](const InputError& error) {
    const report::TestCase broken = report::brokenTest(file, "scenario", error);
    if (call.arguments.json) {
      const report::Outcome none{.file = file, .total = {.verdict = Verdict::Unchecked}};
      call.console.out << report::outcomeJson(none).set("exhaustive", false).set("error", broken.detail).dump(2)
                       << '\n';
    }
    publishTests(call, {&broken, 1});
  };
  try {
    const LastWords::Promise promise(call.console.lastWords, publish);
    work();
  } catch (const InputError& error) {
    publish(error);
    throw;
  }
}

void publishPictures(const Invocation& call, const report::Page& page) {
  if (!call.arguments.html.empty()) writeFile(call.arguments.html, report::htmlOf(page));
  if (!call.arguments.mermaid.empty()) writeFile(call.arguments.mermaid, report::mermaidOf(page));
}

}  // namespace settle::cli
