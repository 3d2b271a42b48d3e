//===- Registry.cpp - The table of frameworks -----------------------------===//

#include "Frameworks/Registry.h"

#include "Frameworks/DeepSpeed/DeepSpeed.h"
#include "Frameworks/GptNeoX/GptNeoX.h"
#include "Frameworks/HuggingFace/HuggingFace.h"
#include "Frameworks/Megatron/Megatron.h"
#include "Frameworks/MegatronDeepSpeed/MegatronDeepSpeed.h"
#include "Frameworks/Nanotron/Nanotron.h"
#include "Frameworks/Native/Native.h"
#include "Frameworks/NeMo/NeMo.h"
#include "Frameworks/PyTorch/PyTorch.h"
#include "Frameworks/Torchtitan/Torchtitan.h"

using namespace meshc;

ArrayRef<const Framework *> meshc::allFrameworks() {
  // Those that claim more programs come later.
  static const Framework *const All[] = {
      &native::Descriptor,    &torchtitan::Descriptor,
      &nanotron::Descriptor,  &gpt_neox::Descriptor,
      &nemo::Descriptor,      &megatron_deepspeed::Descriptor,
      &megatron::Descriptor,  &hugging_face::Accelerate,
      &hugging_face::Axolotl, &hugging_face::Trainer,
      &deepspeed::Descriptor, &pytorch::Descriptor,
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
