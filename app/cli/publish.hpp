#pragma once

#include <functional>
#include <span>
#include <string>

#include "app/cli/commands.hpp"
#include "app/report/machine.hpp"
#include "app/report/pictures.hpp"

namespace settle::cli {

/// What CI systems read: GitHub's annotations if it runs there, and --junit.
void publishTests(const Invocation& call, std::span<const report::TestCase> tests);

/// Runs the work of a command on one file. If that throws an InputError, or a controller never comes back, the JSON
/// object and what CI systems read say so. A report left by an earlier run must not stand for this one.
void publishingErrors(const Invocation& call, const std::string& file, const std::function<void()>& work);

/// --html and --mermaid.
void publishPictures(const Invocation& call, const report::Page& page);

}  // namespace settle::cli
