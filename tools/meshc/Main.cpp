//===- Main.cpp - The meshc tool ------------------------------------------===//

#include "Driver/Driver.h"

int main(int Argc, char **Argv) {
  return meshc::runTool(Argc, Argv, meshc::meshcMain);
}
