// The options and the help: the one file that pays for CLI11's header.
#include "app/cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>

#include "app/cli/commands.hpp"
#include "app/remote/adapter.hpp"
#include "model/objects/quantity.hpp"
#include "model/objects/suggest.hpp"
#include "model/objects/text.hpp"
#include "model/objects/time.hpp"

namespace settle {
namespace {

using cli::Arguments;
using cli::Exit;
using Command = Exit (*)(const cli::Invocation&);

constexpr const char* overview = R"(Examples:
  settle init my-operator                   a project to start from
  settle check scenario.yaml                find a bug, or show that there is none
  settle check scenario.yaml --variant fixed
  settle test scenarios/ --junit settle.xml
  settle COMMAND --help                     that command's options

Exit codes: 0 holds, 1 violated, 2 bad input or a broken controller, 3 inconclusive.)";

/// CLI11 would read 010 as eight, and -1 as the greatest number.
std::uint64_t wholeNumber(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const auto number = parseInteger<std::uint64_t>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw std::invalid_argument(most > std::numeric_limits<std::uint16_t>::max()
                                  ? fmt::format("a whole number, at least {}", least)
                                  : fmt::format("a whole number from {} to {}", least, most));
}

/// Declares the options of one command.
class Options {
 public:
  Options(CLI::App& command, Arguments& arguments) : command_(command), arguments_(arguments) {}

  Options& flag(const std::string& name, bool& target, const std::string& help) {
    command_.add_flag_callback(name, [&target] { target = true; }, help);
    return *this;
  }

  Options& hiddenFlag(const std::string& name, bool& target) {
    command_.add_flag_callback(name, [&target] { target = true; })->group("");
    return *this;
  }

  /// `take` throws std::invalid_argument with what it expected.
  CLI::Option* option(const std::string& name, const std::string& placeholder, const std::string& help,
                      const std::function<void(const std::string&)>& take) {
    const auto takeAll = [name, take](const CLI::results_t& values) {
      for (const std::string& value : values) {
        // CLI11 2.4 takes {} for an empty list, and adds a mark after it. Here it is a CEL map.
        if (value == "%%" && values.front() == "{}") continue;
        try {
          take(value);
        } catch (const std::invalid_argument& expected) {
          throw CLI::ValidationError(fmt::format("{} must be {}, but is '{}'", name, expected.what(), value));
        }
      }
      return true;
    };
    return command_.add_option(name, takeAll, help)->type_name(placeholder)->take_last();
  }

  CLI::Option* text(const std::string& name, const std::string& placeholder, std::string& target,
                    const std::string& help) {
    return option(name, placeholder, help, [&target](const std::string& value) {
      if (value.empty()) throw std::invalid_argument("given a value");
      target = value;
    });
  }

  Options& operand(const std::string& name, std::string& target, const std::string& help, bool required = true) {
    text(name, "", target, help)->required(required);
    return *this;
  }

  template <class Number, class Target>
  CLI::Option* number(const std::string& name, Target& target, const std::string& help, Number least,
                      Number most = std::numeric_limits<Number>::max()) {
    return option(name, "N", help, [&target, least, most](const std::string& value) {
      target = static_cast<Number>(wholeNumber(value, least, most));
    });
  }

  Options& overlays() {
    option("--variant", "NAME", "Apply this one of the scenario's variants",
           [&to = arguments_](const std::string& value) { to.variant = value; });
    option("--set", "PATH=VALUE", "Change the scenario, as in Helm; may be repeated",
           [&to = arguments_](const std::string& value) { to.sets.push_back(value); })
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    return *this;
  }

  Options& format() {
    option("--format", "text|json", "What to print", [&to = arguments_](const std::string& value) {
      if (value != "text" && value != "json") throw std::invalid_argument("text or json");
      to.json = value == "json";
    });
    return *this;
  }

  Options& reports() {
    hiddenFlag("--adapter", arguments_.adapter);
    format().flag("-v,--verbose", arguments_.verbose, "Show every step of a counterexample, in full");
    text("--html", "FILE", arguments_.html, "Write a page on which to step through the counterexamples");
    text("--mermaid", "FILE", arguments_.mermaid, "Write the first counterexample as a Mermaid sequence diagram");
    text("--junit", "FILE", arguments_.junit, "Write a JUnit XML report");
    return *this;
  }

  Options& search() {
    constexpr unsigned mostThreads = 1024;
    overlays().reports();
    text("--trace-dir", "DIR", arguments_.traceFolder, "Write each counterexample there, for `settle replay`");
    text("--property", "NAME", arguments_.property, "Judge only this property");
    number<unsigned>("--threads", arguments_.threads, "Default: the cores available", 1, mostThreads);
    flag("--no-reduce", arguments_.noReduce, "Also explore the orders of steps that make no difference");
    number<std::uint64_t>("--max-states", arguments_.limits.states, "Give up after so many states", 1);
    option("--max-memory", "SIZE", "Give up at this size, such as 2GiB. Default: 3/4 of what is available",
           [&to = arguments_](const std::string& value) {
             to.limits.memoryBytes = parseByteSize(value);
             if (!to.limits.memoryBytes) throw std::invalid_argument("a size such as 2GiB");
           });
    option("--timeout", "TIME", "Give up after this time, such as 30s or 5m",
           [&to = arguments_](const std::string& value) {
             const auto duration = parseDuration(value);
             if (!duration || duration->count() <= 0)
               throw std::invalid_argument("a time with a unit, such as 30s or 5m");
             to.limits.timeout = std::chrono::ceil<std::chrono::milliseconds>(*duration);
           });
    return *this;
  }

  /// CI matrices count from 1 and Indexed Jobs from 0. With N and 0 as the same shard, either covers all the work once.
  Options& shard() {
    option("--shard", "I/N", "Do the I-th of N parts of the work; I runs from 1 to N, or from 0 to N-1",
           [&to = arguments_](const std::string& value) {
             const std::size_t slash = value.find('/');
             try {
               const std::string count = slash == std::string::npos ? "" : value.substr(slash + 1);
               to.shardCount = static_cast<unsigned>(wholeNumber(count, 1, std::numeric_limits<unsigned>::max()));
               to.shardIndex =
                   static_cast<unsigned>(wholeNumber(value.substr(0, slash), 0, to.shardCount) % to.shardCount);
             } catch (const std::invalid_argument&) {
               throw std::invalid_argument("I/N with I at most N, such as 2/4");
             }
           });
    return *this;
  }

 private:
  CLI::App& command_;
  Arguments& arguments_;
};

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "settle " SETTLE_VERSION);
    app_.footer(overview);
    app_.require_subcommand(0, 1);
    declareSearches();
    declareOthers();
  }

  Exit run(std::vector<std::string> words, const Registry& registry, const Console& console) {
    if (!words.empty() && words.front() == "help") {
      words.erase(words.begin());
      words.emplace_back("--help");
    }
    const std::string name = words.empty() ? "" : words.front();
    if (!name.empty() && !name.starts_with('-') && !commands_.contains(name)) {
      std::vector<std::string> names;
      names.reserve(commands_.size());
      for (const auto& command : commands_) names.push_back(command.first);
      throw InputError({}, fmt::format("unknown command '{}'{}\nRun `settle --help` for the commands.", name,
                                       didYouMean(name, names)));
    }
    try {
      std::reverse(words.begin(), words.end());
      app_.parse(words);
    } catch (const CLI::Success& request) {
      app_.exit(request, console.out, console.err);
      return Exit::Good;
    } catch (const CLI::Error& error) {
      throw InputError({}, fmt::format("{}\nRun `settle {}--help` for the options.", error.what(),
                                       commands_.contains(name) ? name + " " : ""));
    }
    if (app_.get_subcommands().empty()) {
      console.err << app_.help();
      return Exit::BadInput;
    }
    std::optional<remote::Adapter> adapter;
    if (arguments_.adapter) adapter.emplace(name == "replay");
    const Command action = commands_.at(app_.get_subcommands().front()->get_name());
    const Exit exit = action({arguments_, registry, console, adapter ? &*adapter : nullptr});
    for (const std::string& note : adapter ? adapter->notes() : std::vector<std::string>()) {
      console.err << "note: " << report::printable(note) << '\n';
    }
    return exit;
  }

 private:
  Options command(const std::string& name, Command action, const std::string& job, const std::string& examples) {
    commands_[name] = action;
    return {*app_.add_subcommand(name, job)->footer("Examples:" + examples), arguments_};
  }

  void declareSearches() {
    Arguments& to = arguments_;
    command("check", cli::checkCommand, "Explore every behaviour of a scenario", R"(
  settle check scenario.yaml
  settle check scenario.yaml --variant fixed --set faults.lateWrites=1
  settle check scenario.yaml --all --trace-dir traces --html report.html)")
        .operand("FILE", to.scenario, "The scenario")
        .flag("--all", to.all, "Judge every property, instead of stopping at the first violation")
        .search();

    Options test = command("test", cli::testCommand, "Check scenarios and their variants against their `expect`", R"(
  settle test scenarios/
  settle test scenarios/ --shard 2/4 --junit settle.xml)");
    test.option("PATH", "", "Scenario files, or folders of them",
                [&to](const std::string& path) { to.paths.push_back(path); })
        ->expected(1, -1)
        ->allow_extra_args()
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->required();
    test.search().shard().hiddenFlag("--list", to.listOnly).hiddenFlag("--all", to.all);

    Options simulate =
        command("simulate", cli::simulateCommand, "Take seeded random runs, for a scenario too large to exhaust", R"(
  settle simulate scenario.yaml --seed 7 --runs 10000
  settle simulate scenario.yaml --runs 1000000 --shard 2/4 --timeout 10m --trace-dir traces)");
    simulate.operand("FILE", to.scenario, "The scenario");
    simulate.number<std::uint64_t>("--seed", to.seed, "The same seed gives the same runs. Default: 1", 0);
    simulate.number<std::uint64_t>("--runs", to.runs, "How many, in all shards together. Default: 1000", 1);
    simulate.search().shard();
  }

  void declareOthers() {
    Arguments& to = arguments_;
    Options replay =
        command("replay", cli::replayCommand, "Take a counterexample's steps again, on today's controllers", R"(
  settle replay traces/settles.json
  settle replay traces/settles.json --variant fixed
  settle replay traces/settles.json --step

Exit codes: 0 the violation is gone, 1 reproduced, 2 bad input, 3 the run leaves the trace.)");
    replay.operand("TRACE", to.trace, "A file from --trace-dir");
    replay.text("--scenario", "FILE", to.scenario, "Use this scenario instead of the one that the trace names");
    replay.flag("--step", to.interactive, "Walk forward and back, and evaluate CEL at any step").overlays().reports();

    Options eval = command("eval", cli::evalCommand, "Print a CEL expression's value as JSON", R"example(
  settle eval -- "[1, 2, 3].map(n, n * 2)"
  settle eval --scenario scenario.yaml "objects('Secret').size()"
  settle eval --trace traces/settles.json --step 12 "objects('Pod').map(p, p.metadata.name)")example");
    eval.operand("EXPR", to.expression, "Put -- before one that starts with a minus");
    eval.text("--scenario", "FILE", to.scenario, "Look at this scenario's initial objects");
    CLI::Option* trace = eval.text("--trace", "TRACE", to.trace, "Look at the objects in a counterexample");
    eval.number<std::size_t>("--step", to.step, "After this step; 0 is the start. Default: the last", 0)->needs(trace);
    eval.overlays().format();

    Options serve = command("serve", cli::serveCommand, "Put the simulated cluster behind the Kubernetes REST API", R"(
  settle serve scenario.yaml --port 8001
  kubectl --server http://127.0.0.1:8001 get pods)");
    serve.operand("FILE", to.scenario, "The scenario. Default: an empty cluster", false);
    serve.number<std::uint16_t>("--port", to.port, "On 127.0.0.1; 0 takes a free one. Default: 8001", 0);
    serve.flag("--no-controllers", to.noControllers, "The API server alone");
    serve.flag("--no-nodes", to.noNodes, "No scheduler or kubelet").overlays();

    command("list", cli::listCommand, "Show the controllers and their options", "\n  settle list --format json")
        .format();
    command("schema", cli::schemaCommand, "Print the JSON Schema of a scenario, for editors",
            "\n  settle schema > scenario.schema.json");
    command("init", cli::initCommand, "Write a project with a controller and a scenario to start from",
            "\n  settle init my-operator")
        .operand("DIR", to.folder, "Nothing in it is overwritten");
  }

  CLI::App app_{"settle finds the bugs in a Kubernetes controller that need a crash, a stale cache or bad timing.",
                "settle"};
  Arguments arguments_;
  std::map<std::string, Command> commands_;
};

}  // namespace

int runCommandLine(std::vector<std::string> arguments, const Registry& registry, const Console& console) {
  Exit exit = Exit::BadInput;
  try {
    exit = Parser().run(std::move(arguments), registry, console);
  } catch (const std::bad_alloc&) {
    console.err << "settle: out of memory; a lower --max-memory ends a search with what it has established\n";
    exit = Exit::Inconclusive;
  } catch (const std::filesystem::filesystem_error& error) {
    console.out.flush();
    const std::string path = error.path1().empty() ? "the current folder" : error.path1().string();
    console.err << "settle: " << report::printable(path) << ": " << error.code().message() << '\n';
  } catch (const std::exception& error) {
    console.out.flush();
    console.err << "settle: " << report::printableLines(error.what()) << '\n';
  }
  if (!console.out.flush()) {
    console.err << "settle: cannot write to standard output\n";
    exit = Exit::BadInput;
  }
  return static_cast<int>(exit);
}

}  // namespace settle
