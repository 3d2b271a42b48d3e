//===- WrapClasses.cpp - The classes that FSDP is told to wrap ------------===//

#include "Frameworks/HuggingFace/HuggingFace.h"
#include "Frontend/Entry/Readers/ModelParts.h"
#include "Frontend/Entry/Readers/Readers.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::entry;

/// Whether the program has a say in how FSDP wraps its model.
static bool choosesPolicy(const EntryScript &Script) {
  return Script.tracer().environmentVariable("FSDP_TRANSFORMER_CLS_TO_WRAP") ||
         Script.tracer().environmentVariable("FSDP_AUTO_WRAP_POLICY") ||
         llvm::any_of(Script.events(), [](const Event &E) {
           // As it is written, since the settings may be a table of the
           // trace's.
           StringRef Place = (*E.What)[0].Loc.text();
           return Place.contains("fsdp_plugin") ||
                  Place.contains("fsdp_config") || Place.ends_with(".fsdp");
         });
}

/// The model of a Trainer that \p Call makes and that wraps it as usual.
static const Expr *modelOfTrainer(const Expr &Call, Tracer &T) {
  if (!isObjectOf(Call, "transformers", "Trainer Seq2SeqTrainer", T) &&
      !isObjectOf(Call, "trl", "SFTTrainer DPOTrainer", T))
    return nullptr;
  for (const Expr *Class : T.classesOf(&Call))
    for (StringRef Method :
         words("_wrap_model create_accelerator_and_postprocess"))
      if (T.member(Class, Method))
        return nullptr;
  // Arguments that the program makes by itself are not those of its flags.
  const Expr *Settings = Call.argument(1, "args");
  if (!Settings || Settings->find([](const Expr &Part) {
        return Part.callee().ends_with("Arguments") &&
               Part.Loc.text().contains("fsdp");
      }))
    return nullptr;
  // A subclass's own parameters may come in any order.
  return Call.argument(python::isInstanceOfOwn(Call) ? ByKeyword : 0, "model");
}

void entry::lowerWrapClasses(const TrainingLoop &Loop, Role &R) {
  const EntryScript &Script = Loop.Script;
  const Word &Wanted = R.Extras[hugging_face::key::WrapClasses];
  if (!Wanted.known() || choosesPolicy(Script))
    return;
  std::vector<std::pair<const Event *, const Expr *>> Models;
  for (const Wrapper &W : Loop.Models.all())
    if (W.IsConfigured &&
        (W.Type == Wrapper::Fsdp1 || W.Type == Wrapper::Fsdp2) &&
        !W.At->What->argument(ByKeyword, "evaluation_mode"))
      Models.emplace_back(W.At, W.Inner);
  for (const Event &E : Script.events())
    if (const Expr *Model = modelOfTrainer(*E.What, Script.tracer()))
      Models.emplace_back(&E, Model);

  for (auto [At, Model] : Models)
    for (StringRef Class : llvm::split(*Wanted, ','))
      if (Flag Lacks = lacksClass(*Model, Class.trim(), Script);
          Lacks.known()) {
        Lacks.From.Name = "the model";
        llvm::append_range(Lacks.From.Inputs, Script.shownBy(*At).Inputs);
        R.Extras.at(hugging_face::key::AbsentClass) = {Class.trim().str(),
                                                       Lacks.From};
        return;
      }
}
