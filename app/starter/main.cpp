#include "app/cli/command_line.hpp"
#include "website.hpp"

// The whole `settle` command, with your controllers in place of the bundled ones.
int main(int argc, char** argv) {
  settle::Registry registry;
  registry.add(websiteOperator());
  return settle::runCommandLine(argc, argv, registry);
}
