//===- PyTorch.cpp - A program that meshc does not know -------------------===//

#include "Frameworks/PyTorch/PyTorch.h"

#include "Frameworks/DeepSpeed/DeepSpeed.h"
#include "IR/Fields.h"

using namespace meshc;

static const Schema &keys() {
  static constexpr Key Keys[] = {{"", "program"}};
  static const Schema All({.Name = "pytorch"}, {Keys});
  return All;
}

void pytorch::leaveToTheProgram(StringRef Reason, Role &R) {
  forEachField(R, [&](StringRef Section, StringRef, auto &V) {
    if (!V.known() &&
        isOneOf(Section,
                "mesh pipeline batch model training memory gradients loss"))
      V = V.unknown(Reason.str());
  });
}

static Job lower(Settings &, ConfigFiles &) {
  Role R;
  pytorch::leaveToTheProgram("meshc could not see how the program divides its "
                             "ranks, so it checked only the launch",
                             R);
  return Job::of(std::move(R));
}

static const Schema &releases() {
  static constexpr NamedVersion Releases[] = {{"2.13", {2, 13, LastPatch}}};
  static const Schema All({.Name = "torch", .Releases = Releases}, {});
  return All;
}

const Framework pytorch::Library{.Name = "torch",
                                 .Keys = releases,
                                 .Package = "torch pytorch",
                                 .Lower = lower};

const Framework pytorch::Descriptor{
    .Name = "pytorch",
    .Keys = keys,
    .Bind = [](const Invocation &) { return std::optional(Binding()); },
    .Lower = lower,
    .Engines = deepspeed::Engines,
    .RunsUsersLoop = true,
    .IsFallback = true,
};
