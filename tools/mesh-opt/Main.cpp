//===- Main.cpp - The mesh-opt tool ---------------------------------------===//

#include "Driver/Driver.h"

int main(int Argc, char **Argv) {
  return meshc::runTool(Argc, Argv, meshc::meshOptMain);
}
