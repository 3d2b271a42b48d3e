//===- Job.cpp - The mesh IR ----------------------------------------------===//

#include "IR/Job.h"

using namespace meshc;

Flag Release::since(Version First) const {
  if (Newest < First)
    return Flag::fixed(false);
  if (Oldest >= First)
    return Flag::fixed(true);
  return Flag::assumed(
      true, formatted("{0} {1}; pin yours with --framework {0}@VERSION or in "
                      "meshc.toml",
                      Name, Label));
}

const Word &Launch::variable(const std::string &Name) const {
  static const Word Unset;
  auto Found = Env.find(Name);
  return Found == Env.end() ? Unset : Found->second;
}
