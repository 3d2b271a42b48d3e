//===- LightningHooks.cpp - What a Trainer calls in the program -----------===//

#include "Frameworks/Lightning/Lightning.h"
#include "Frontend/Entry/EntryScript.h"
#include "Frontend/Entry/Lightning/Lightning.h"

using namespace meshc;
using namespace meshc::entry;

/// Passes once through each hook, in the order of Trainer._run and its loops.
void Lightning::runTrainer(Session &S, const Expr &Call) {
  start(S);
  const Expr *Module = givenArgument(Call, 0, "model");
  // A hook may run the Trainer again.
  if (!S.IsRunning || IsInHook)
    return;
  llvm::SaveAndRestore InHook(IsInHook, true);
  Location Loc = Call.Loc;
  bool Fits = Call.callee() == "fit";
  if (!Module)
    Module = S.Module ? S.Module : T.make(Expr::Unknown, Loc);
  S.Module = Module;
  const Expr *Data = givenArgument(Call, ByKeyword, "datamodule");
  if (!Data)
    Data = givenArgument(Call, 1, Fits ? "train_dataloaders" : "dataloaders");
  auto Defines = [&](const Expr *Object, StringRef Name) {
    return Object &&
           llvm::any_of(Object->alternatives(), [&](const Expr *Each) {
             return python::isInstanceOfOwn(*Each) &&
                    T.attribute(Each, Name, Loc)->is(Expr::Partial);
           });
  };
  auto Run = [&](const Expr *Object, StringRef Name, const Arguments &Given) {
    if (Defines(Object, Name))
      forEach(Object, [&](const Expr *Each) {
        return Defines(Each, Name)
                   ? T.invoke(T.attribute(Each, Name, Loc), Given, Loc)
                   : nullptr;
      });
  };
  auto ForCallbacks = [&](function_ref<void(const Expr *)> Use) {
    forEach(givenArgument(*S.Made, ByKeyword, "callbacks"),
            [&](const Expr *List) -> const Expr * {
              constexpr size_t MaxCallbacks = 64;
              if (List && List->is(Expr::Sequence))
                llvm::for_each(ArrayRef(List->Items).take_front(MaxCallbacks),
                               Use);
              else if (List)
                Use(List);
              return nullptr;
            });
  };
  auto Hook = [&](const std::string &Name, const Arguments &Given = {}) {
    Arguments Longer{S.Made, Module};
    llvm::append_range(Longer, Given);
    ForCallbacks([&](const Expr *Callback) { Run(Callback, Name, Longer); });
    Run(Module, Name, Given);
  };
  auto Attach = [&](const Expr *Object, bool HasTrainer) {
    for (const Expr *Each : Object->alternatives())
      if (python::isInstanceOfOwn(*Each)) {
        Attached[Each] = &S;
        if (HasTrainer)
          T.setMember(Each, "trainer", S.Made);
      }
  };
  Attach(Module, true);
  if (Data)
    Attach(Data, true);
  ForCallbacks([&](const Expr *Callback) { Attach(Callback, false); });

  const Expr *Some = T.make(Expr::Unknown, Loc),
             *Turn = T.make(Expr::Element, Loc, "", {Some}),
             *Stage = T.make(Expr::String, Loc, Call.callee());
  auto Loop = [&](const std::string &Name, StringRef Step, StringRef Loader) {
    Run(Defines(Data, Loader) ? Data : Module, Loader, {});
    Hook("on_" + Name + "_start");
    Hook("on_" + Name + "_epoch_start");
    Hook("on_" + Name + "_batch_start", {Turn, Turn});
    Run(Module, Step, {Turn, Turn});
    if (Name == "train") {
      Hook("on_before_zero_grad", {Some});
      Hook("on_before_backward", {Some});
      Hook("on_after_backward");
      Hook("on_before_optimizer_step", {Some});
      Run(Module, "configure_gradient_clipping", Arguments(3, Some));
    }
    Hook("on_" + Name + "_batch_end", {Some, Turn, Turn});
  };
  auto EndLoop = [&](const std::string &Name) {
    // Lightning 1 has this hook too.
    Run(Module, (Name == "train" ? "training" : Name) + "_epoch_end", {Some});
    Hook("on_" + Name + "_epoch_end");
    Hook("on_" + Name + "_end");
  };

  T.choose(Host.isFirst(symbol::LocalRank, Loc), Loc,
           [&](bool IsFirst) -> const Expr * {
             for (const Expr *Object : {Data, Module})
               if (IsFirst)
                 Run(Object, "prepare_data", {});
             return nullptr;
           });
  Run(Data, "setup", {Stage});
  Hook("setup", {Stage});
  Run(Module, "configure_model", {});
  if (Fits) {
    wrap(S, Module, Loc);
    Run(Module, "configure_optimizers", {});
    Hook("on_fit_start");
    Loop("train", "training_step", "train_dataloader");
  }
  bool HasValidation = givenArgument(Call, 2, "val_dataloaders") ||
                       Defines(Module, "val_dataloader") ||
                       Defines(Data, "val_dataloader");
  if (Fits ? HasValidation && Defines(Module, "validation_step")
           : Call.callee() == "validate") {
    Loop("validation", "validation_step", "val_dataloader");
    EndLoop("validation");
  }
  if (Fits) {
    EndLoop("train");
    Hook("on_save_checkpoint", {Some});
    Hook("on_fit_end");
  } else if (std::string Name = Call.callee().str(); Name != "validate") {
    Loop(Name, Name + "_step", Name + "_dataloader");
    EndLoop(Name);
  }
  Run(Data, "teardown", {Stage});
  Hook("teardown", {Stage});
}

/// `LightningCLI(Model, Data)` makes a Trainer of its defaults, the config
/// files and the flags, and runs the subcommand.
void Lightning::runCli(const Expr &Call) {
  Inputs &In = Host.In;
  Location Loc = Call.Loc;
  ArrayRef<Argument> Words = In.Start.Call.Arguments;
  const auto *Verb = llvm::find_if(Words, [](const Argument &Word) {
    return isOneOf(Word.Text, "fit validate test predict");
  });
  if (Verb == Words.end() ||
      llvm::any_of(words("args run trainer_class"), [&](StringRef Key) {
        return Call.argument(ByKeyword, Key);
      }))
    return;
  const Expr *Settings = T.make(Expr::Dict, Loc),
             *Some = T.make(Expr::Unknown, Loc);
  // Its keywords may name config files too, or let variables give settings.
  if (Call.argument(ByKeyword, "parser_kwargs"))
    T.setOpen(Settings);
  else if (const Expr *Defaults =
               givenArgument(Call, ByKeyword, "trainer_defaults"))
    In.merge(Settings, Defaults);
  for (const CommandLineFlag &Flag : In.Start.Line.Flags) {
    bool IsConfig = isOneOf(Flag.Name, "--config -c");
    const Expr *Table = !IsConfig ? In.tableOf(Flag, Loc)
                        : Flag.Values.empty()
                            ? nullptr
                            : In.load(*In.text(Flag.Values[0]), Format::Yaml);
    if (const Expr *Section = Table ? T.member(Table, Verb->Text) : nullptr)
      Table = Section;
    if (!Table || T.isOpen(Table))
      T.forgetMembers(Settings);
    else if (const Expr *Own = T.member(Table, "trainer"))
      In.merge(Settings, Own);
  }
  if (T.isOpen(In.tableOf(ArrayRef<CommandLineFlag>(), Loc)))
    T.forgetMembers(Settings);

  auto Spread = [&](const Expr *Table) {
    return T.make(Expr::Keyword, Loc, "**", {Table});
  };
  const Expr *Trainer = T.invoke(T.make(Expr::Global, Loc, "lightning.Trainer"),
                                 {Spread(Settings)}, Loc);
  Arguments Parts;
  for (const Expr *Class :
       {Call.argument(0, "model_class"), Call.argument(1, "datamodule_class")})
    Parts.push_back(Class && Class->is(Expr::Definition) &&
                            !Call.argument(ByKeyword, "subclass_mode_model")
                        ? T.invoke(Class, {Spread(Some)}, Loc)
                        : Some);
  T.invoke(T.attribute(Trainer, Verb->Text, Loc), std::move(Parts), Loc);
}

/// Whether \p Call logs \p Metric. Nothing if that is not known.
static std::optional<bool> logsMetric(const Expr &Call, StringRef Metric,
                                      Tracer &T) {
  auto IsMeant = [&](StringRef Name) {
    StringRef Rest = Metric;
    return Rest.consume_front(Name) &&
           (Rest.empty() || isOneOf(Rest, "_epoch _step"));
  };
  const Expr *First =
      Call.argument(0, Call.callee() == "log" ? "name" : "dictionary");
  if (std::optional<std::string> Name =
          First ? T.stringOf(*First) : std::nullopt)
    return IsMeant(*Name);
  if (First && llvm::any_of(T.membersOf(First), IsMeant))
    return true;
  return First && First->is(Expr::Dict) && !T.isOpen(First)
             ? std::optional(false)
             : std::nullopt;
}

void Lightning::lowerMonitor(const EntryScript &Script, Role &R) const {
  const Expr *Callbacks = givenArgument(*Main->Made, ByKeyword, "callbacks");
  if (!Callbacks)
    return;
  for (const Event &Made : Script.events()) {
    const Expr &Callback = *Made.What;
    if (!callsLightning(Callback, "ModelCheckpoint EarlyStopping") ||
        !Callbacks->contains(Callback))
      continue;
    const Expr *Monitor = Callback.argument(
                   Callback.callee() == "EarlyStopping" ? 0 : 2, "monitor"),
               *Kept = Callback.argument(ByKeyword, "save_top_k");
    Word Metric = Monitor ? Script.wordOf(*Monitor) : Word();
    if (!Metric.known() || (Kept && Script.truthOf(*Kept) != true))
      continue;
    // model_checkpoint.py: _monitor_candidates adds these on every rank.
    if (Callback.callee() == "ModelCheckpoint" &&
        isOneOf(*Metric, "step epoch"))
      continue;
    const Event *Log = nullptr;
    uint32_t Everyone = (1U << Script.samples().size()) - 1, Lacking = Everyone;
    for (const Event &E : Script.events()) {
      const Expr *Object = E.What->receiverOf("log log_dict");
      std::optional<bool> Logs = Object && Attached.count(Object)
                                     ? logsMetric(*E.What, *Metric, T)
                                     : false;
      // A program may also put a value among the Trainer's metrics by hand.
      const Expr &Target = (*E.What)[0];
      if (!Target.Items.empty() &&
          Target[0].is(Expr::Attribute, "callback_metrics") &&
          (!E.What->is(Expr::Call) || E.What->callee() == "update"))
        Logs = std::nullopt;
      if (Logs != false)
        Lacking &= Script.absentFrom(E.Within);
      if (Logs == true && !Log)
        Log = &E;
    }
    if (Log && Lacking != 0 && Lacking != Everyone) {
      Provenance From = Script.shownBy(*Log);
      if (!Script.role().Cluster.WorldSize.known())
        From.Inputs.push_back(Count::assumed(2, "more than one rank"));
      R.Extras.at(lightning::key::LoneMetric) = {*Metric, From};
      R.Extras.at(lightning::key::Monitor) = {Callback.callee().str(),
                                              Script.shownBy(Made)};
      return;
    }
  }
}
