//===- Registry.cpp - The table of frameworks -----------------------------===//

#include "Frameworks/Registry.h"

using namespace meshc;

ArrayRef<const Framework *> meshc::allFrameworks() {
  static const Framework *const All[] = {
#define FRAMEWORK(Namespace, Descriptor) &Namespace::Descriptor,
#include "Frameworks/Frameworks.def"
  };
  return All;
}

std::vector<StringRef> meshc::frameworkNames() {
  std::vector<StringRef> Names;
  for (const Framework *F : allFrameworks())
    Names.push_back(F->Name);
  return Names;
}

const Framework *meshc::findFramework(StringRef Name) {
  for (const Framework *F : allFrameworks())
    if (F->Name == Name)
      return F;
  return nullptr;
}

const Framework &meshc::frameworkOf(const Job &J) {
  const Framework *F = findFramework(J.Framework.Name);
  assert(F && "a job names a framework that is not in the table");
  return *F;
}
