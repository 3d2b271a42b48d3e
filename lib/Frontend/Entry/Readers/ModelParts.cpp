//===- ModelParts.cpp - Which modules a model is made of ------------------===//

#include "Frontend/Entry/Readers/ModelParts.h"
#include "Engines/ModelKinds.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::entry;

/// What \p Place is a part of, as `self` for `self.layers[0]`.
static const Expr *wholeOf(const Expr *Place) {
  while (Place->is(Expr::Attribute) || Place->is(Expr::Index) ||
         Place->is(Expr::Element) ||
         Place->receiverOf(
             "modules children named_modules named_children get_submodule"))
    Place = Place->Items[0];
  return Place;
}

static bool isSettingsClass(StringRef Name) {
  return llvm::any_of(llvm::split(Name, '.'), [](StringRef Part) {
    return Part.ends_with("Config") || Part.ends_with("Arguments") ||
           Part.contains("Tokenizer");
  });
}

namespace {
/// Goes through all that a model holds. Each function says whether its part is
/// known to have no module of the class, as far as the part itself goes.
struct PartSearch {
  const EntryScript &Script;
  StringRef Class;
  /// What is stored into each object, or added to it.
  llvm::DenseMap<const Expr *, Arguments> Added;
  llvm::SetVector<const Expr *> Parts;
  std::vector<Operand> Grounds;

  PartSearch(const EntryScript &Script, StringRef Class)
      : Script(Script), Class(Class) {}

  void take(ArrayRef<const Expr *> More) {
    Parts.insert(More.begin(), More.end());
  }
  bool clears(const ModelKind *Family) const {
    return Family && isNamedAsBlock(Class) && !isOneOf(Class, Family->Blocks);
  }
  bool clearsBase(const Expr &Base) const;
  bool clearsPretrained(const Expr &Call);
  bool clearsCall(const Expr &Call);
  bool clears(const Expr &Part);
  bool run(const Expr &Model);
};
} // namespace

bool PartSearch::clearsBase(const Expr &Base) const {
  StringRef Name = lastPart(Base.Text);
  if (Base.is(Expr::Definition))
    return Name != Class;
  if (!Base.is(Expr::Global))
    return false;
  if (Base.Text.starts_with("torch.nn."))
    return !Name.starts_with("Transformer") &&
           (Name != "MultiheadAttention" || isNamedAsBlock(Class));
  return Name.ends_with("Mixin") || Name.ends_with("PreTrainedModel") ||
         isSettingsClass(Name) ||
         isOneOf(Name, "dict GradientCheckpointingLayer") ||
         (Base.Text.starts_with("transformers.") &&
          clears(modelKindOfClass(Name)));
}

/// `AutoModel.from_pretrained(name)` and its kin.
bool PartSearch::clearsPretrained(const Expr &Call) {
  const Expr *Given = Call.argument(0, "pretrained_model_name_or_path"),
             *Config = givenArgument(Call, ByKeyword, "config");
  Word Name = Given ? Script.wordOf(*Given) : Word();
  // A config beats the name, but mostly comes from it.
  if (const Expr *Source =
          Config && Config->calls("transformers", "from_pretrained")
              ? Config->argument(0, "pretrained_model_name_or_path")
              : nullptr;
      !Name.known() ||
      (Config && (!Source || !Script.wordOf(*Source).is(*Name))))
    return false;
  if (Name.From.isAssumed())
    Grounds.push_back({Name.From.cause()});
  if (const Node *Local =
          Script.start().Peek(*Name + "/config.json", Format::Json)) {
    const Node *Type = Local->find("model_type");
    // With auto_map, the folder may bring its own code.
    return Type && !Local->find("auto_map") &&
           clears(modelKindOfType(Type->Text));
  }
  const ModelKind *Family = modelKindInHub(*Name);
  if (Family)
    Grounds.push_back(
        {{Origin::Assumed, "",
          formatted(
              "that {} is the hub's model of that name, which is made of {}",
              Name, words(Family->Blocks)[0]),
          Call.Loc}});
  return clears(Family);
}

bool PartSearch::clearsCall(const Expr &Call) {
  const Expr &Callee = Call[0];
  ArrayRef<const Expr *> Given = ArrayRef(Call.Items).drop_front();
  if (python::isInstanceOfOwn(Call)) {
    Tracer &T = Script.tracer();
    take(Given);
    for (StringRef Name : T.membersOf(&Call))
      Parts.insert(T.attribute(&Call, Name, Call.Loc));
    return llvm::all_of(T.classesOf(&Call),
                        [&](const Expr *Base) { return clearsBase(*Base); });
  }
  // A method of a tensor or of a string makes no module. One of an object that
  // is not known may.
  if (Callee.is(Expr::Attribute)) {
    Parts.insert(Callee.Items[0]);
    const Expr *Object = wholeOf(&Callee);
    return !Object->is(Expr::Unknown) && !Object->is(Expr::Definition);
  }
  if (!Callee.is(Expr::Global))
    return false;

  StringRef Name = Callee.Text, Package = Name.split('.').first;
  if (isSettingsClass(Name) ||
      isOneOf(Package,
              "math numpy os json yaml logging int float str bool len range"))
    return true;
  if (Package == "transformers") {
    StringRef Maker = Call.callee() == "from_pretrained"
                          ? lastPart(Name.rsplit('.').first)
                          : Call.callee();
    return Maker != Class &&
           (Maker.starts_with("AutoModel") ? clearsPretrained(Call)
                                           : clears(modelKindOfClass(Maker)));
  }
  take(Given);
  if (Package == "torch")
    return Name.starts_with("torch.nn.")
               ? clearsBase(Callee) && !Name.starts_with("torch.nn.utils.")
               : Name.count('.') == 1 && Name != "torch.load";
  return isOneOf(Package,
                 "copy list tuple zip enumerate reversed sum min max round");
}

bool PartSearch::clears(const Expr &Part) {
  take(Added.lookup(&Part));
  switch (Part.Type) {
  case Expr::Call:
    return clearsCall(Part);
  case Expr::Choice:
    take(ArrayRef(Part.Items).drop_front());
    return true;
  case Expr::Dict:
    for (StringRef Name : Script.tracer().membersOf(&Part))
      Parts.insert(Script.tracer().attribute(&Part, Name, Part.Loc));
    return true;
  case Expr::Definition:
    return Part.Text != Class;
  case Expr::Global:
    return lastPart(Part.Text) != Class &&
           Script.isLibrary(StringRef(Part.Text).split('.').first);
  case Expr::Module:
    return false;
  default:
    take(Part.Items);
    return true;
  }
}

bool PartSearch::run(const Expr &Model) {
  std::vector<const Expr *> HandedOver;
  for (const Event &E : Script.events()) {
    const Expr &Call = *E.What;
    // Wherever one is made, it may find its way into the model.
    if (Call.callee() == Class)
      return false;
    if (Call.is(Expr::Operator))
      Added[wholeOf(Call.Items[0])].push_back(Call.Items[1]);
    else if (const Expr *Object =
                 Call.receiverOf("__init__ add_module register_module "
                                 "set_submodule append extend insert update"))
      llvm::append_range(Added[wholeOf(Object)], llvm::drop_begin(Call.Items));
    else if (isForeignCall(Call) &&
             !Script.isLibrary(StringRef(Call[0].Text).split('.').first))
      for (const Expr *Given : llvm::drop_begin(Call.Items))
        HandedOver.push_back(Given->is(Expr::Keyword) ? Given->Items[0]
                                                      : Given);
  }
  // Code that meshc has not seen may put other modules into a model.
  if (llvm::is_contained(HandedOver, &Model))
    return false;
  Parts.insert(&Model);
  constexpr size_t MaxParts = 100000;
  for (size_t I = 0; I < Parts.size(); ++I)
    if (I == MaxParts || !clears(*Parts[I]))
      return false;
  return true;
}

Flag entry::lacksClass(const Expr &Model, StringRef Class,
                       const EntryScript &Script) {
  PartSearch Search{Script, Class};
  bool IsMade = llvm::all_of(Model.alternatives(), [](const Expr *Each) {
    return python::isInstanceOfOwn(*Each) ||
           (Each->is(Expr::Call) && (*Each)[0].is(Expr::Global));
  });
  if (!IsMade || !Search.run(Model))
    return {};
  return {true,
          {Origin::Written, "", "", Model.Loc, std::move(Search.Grounds)}};
}
