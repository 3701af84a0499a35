#include "app/cli/command_line.hpp"
#include "controllers/bundled.hpp"

int main(int argc, char** argv) { return settle::runCommandLine(argc, argv, settle::bundledControllers()); }
