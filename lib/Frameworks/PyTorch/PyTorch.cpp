//===- PyTorch.cpp - A program that meshc does not know -------------------===//

#include "Frameworks/PyTorch/PyTorch.h"

#include "IR/Fields.h"

using namespace meshc;

static const Schema &keys() {
  static constexpr Key Keys[] = {{"", "program"}};
  static const Schema All({.Name = "pytorch"}, {Keys});
  return All;
}

static Job lower(Settings &, ConfigFiles &) {
  Job J;
  forEachField(J, [](StringRef Section, StringRef, auto &V) {
    if (isOneOf(Section,
                "mesh pipeline batch model training memory gradients loss"))
      V = V.unknown(pytorch::LeftToTheProgram.str());
  });
  return J;
}

const Framework pytorch::Descriptor{
    .Name = "pytorch",
    .Keys = keys,
    .Bind = [](const Invocation &) { return std::optional(Binding()); },
    .Lower = lower,
    .RunsUsersLoop = true,
};
