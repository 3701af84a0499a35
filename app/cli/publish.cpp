#include "app/cli/publish.hpp"

#include <ostream>

#include "app/cli/files.hpp"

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

void publishPictures(const Invocation& call, const report::Page& page) {
  if (!call.arguments.html.empty()) writeFile(call.arguments.html, report::htmlOf(page));
  if (!call.arguments.mermaid.empty()) writeFile(call.arguments.mermaid, report::mermaidOf(page));
}

}  // namespace settle::cli
