//===- PrintKeys.cpp - Lists a table of keys ------------------------------===//

#include "PrintKeys.h"
#include "Checks/NcclVariables.h"
#include "Frameworks/Framework.h"
#include "Frameworks/Registry.h"

using namespace meshc;

static void printSection(const Schema &Keys, StringRef Section,
                         raw_ostream &Out) {
  for (StringRef Child : Keys.find(Section)->Children) {
    std::string Path = joinPath(Section, Child);
    Out << Path
        << (Keys.find(Path)->Last < Keys.newestVersion() ? " retired\n" : "\n");
    printSection(Keys, Path, Out);
  }
}

llvm::Error meshc::printKeys(StringRef Name, const Node *Config,
                             raw_ostream &Out) {
  if (Name == "nccl") {
    for (StringRef Table : {nccl::Integers, nccl::Others})
      for (StringRef Variable : words(Table))
        Out << Variable << '\n';
    return llvm::Error::success();
  }
  const Framework *F = findFramework(Name);
  if (!F)
    return failure(formatted("there is no framework '{}'", Name));
  printSection(Config ? F->keysFor(*Config) : F->Keys(), "", Out);
  return llvm::Error::success();
}
