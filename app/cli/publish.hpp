#pragma once

#include <span>

#include "app/cli/commands.hpp"
#include "app/report/machine.hpp"
#include "app/report/pictures.hpp"

namespace settle::cli {

/// What CI systems read: GitHub's annotations if it runs there, and --junit.
void publishTests(const Invocation& call, std::span<const report::TestCase> tests);

/// --html and --mermaid.
void publishPictures(const Invocation& call, const report::Page& page);

}  // namespace settle::cli
