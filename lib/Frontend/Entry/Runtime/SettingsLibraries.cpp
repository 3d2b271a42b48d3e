//===- SettingsLibraries.cpp - Other ways to take settings ----------------===//

#include "Frontend/Entry/Runtime/SettingsLibraries.h"
#include "Frontend/Entry/Runtime/Argparse.h"
#include "Frontend/Entry/Runtime/RankSamples.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::entry;
namespace path = llvm::sys::path;

/// The table that a call such as `yaml.safe_load(file)` reads.
static const Expr *readFile(const Expr &Call, Inputs &In) {
  bool IsYaml = Call.calls("yaml", "load safe_load full_load") ||
                Call.calls("omegaconf", "load");
  bool IsJson = Call.calls("json", "load loads");
  if ((!IsYaml && !IsJson &&
       !Call.calls("", "toml.load tomllib.load tomli.load")) ||
      Call.Items.size() < 2)
    return nullptr;
  // The file may be given as `open(path)`, `path.open()`, or its text.
  const Expr *Source = Call.Items[1];
  while (Source && Source->Items.size() > 0) {
    if (Source->is(Expr::Unknown) || Source->is(Expr::Keyword))
      Source = Source->Items[0];
    else if (const Expr *Object = Source->receiverOf("read read_text open"))
      Source = Object;
    else if (Source->calls("", "open"))
      Source = Source->argument(0, "file");
    else
      break;
  }
  return Source ? In.load(*Source, IsYaml   ? Format::Yaml
                                   : IsJson ? Format::Json
                                            : Format::Toml)
                : nullptr;
}

static const Expr *callOmegaConf(const Expr &Call, Inputs &In) {
  if (Call.callee() == "from_cli")
    return In.tableOf(assignmentsOf(In.Start.Call), Call.Loc);
  if (Call.Items.size() < 2 || Call[1].is(Expr::Keyword))
    return nullptr;
  const Expr *First = Call.Items[1];
  if (Call.callee() == "structured" && First->is(Expr::Definition))
    return In.T.invoke(First, {}, Call.Loc);
  if (!First->is(Expr::Dict) && !python::isInstanceOfOwn(*First))
    return nullptr;
  if (Call.callee() == "update")
    In.T.forgetMembers(First);
  if (Call.callee() == "merge")
    for (const Expr *Later : llvm::drop_begin(Call.Items, 2))
      In.merge(First, Later);
  return isOneOf(Call.callee(),
                 "merge create structured to_container to_object")
             ? First
             : nullptr;
}

const Expr *entry::callWithFlags(const Expr *Target, Location Loc, Inputs &In,
                                 function_ref<bool(StringRef)> Takes) {
  const Expr *Flags = In.tableOf(In.Start.Line.Flags, Loc);
  Arguments Given;
  // A section of a dataclass keeps the defaults that no flag changes.
  const Expr *Sections = In.T.make(Expr::Dict, Loc);
  for (StringRef Name : In.T.membersOf(Flags))
    if (const Expr *Value = In.T.member(Flags, Name); !Takes(Name))
      continue;
    else if (Value->is(Expr::Dict) && !In.T.classesOf(Target).empty())
      In.T.setMember(Sections, Name, Value);
    else
      Given.push_back(In.T.make(
          Expr::Keyword, Loc, Name,
          {Value->is(Expr::Dict) ? In.T.make(Expr::Unknown, Loc) : Value}));
  if (In.Start.RankFlag.known() && Takes("local_rank"))
    Given.push_back(
        In.T.make(Expr::Keyword, Loc, "local_rank",
                  {In.T.make(Expr::Symbol, Loc, symbol::LocalRank)}));
  // Such parsers also take positional words, config files and negated flags.
  ArrayRef<Argument> Words = In.Start.Call.Arguments;
  if (In.T.isOpen(Flags) ||
      (!Words.empty() && !Words[0].Text.starts_with("-")) ||
      In.Start.Line.hasAny("--config --config_path --config-path"))
    Given.push_back(
        In.T.make(Expr::Keyword, Loc, "**", {In.T.make(Expr::Unknown, Loc)}));
  const Expr *Result = In.T.invoke(Target, std::move(Given), Loc);
  if (python::isInstanceOfOwn(*Result)) {
    In.merge(Result, Sections);
    for (StringRef Name : In.T.membersOf(Flags))
      if (Name.consume_front("no_") && In.T.fieldsOf(Target).count(Name))
        In.T.setMember(Result, Name, In.T.truth(false));
  }
  return Result;
}

// transformers' hf_argparser.py
static const Expr *parseIntoDataclasses(const Expr &Call, const Expr &Parser,
                                        Inputs &In) {
  const Expr *Types = Parser.argument(0, "dataclass_types");
  if (!Types || Call.argument(0, "args"))
    return nullptr;
  Arguments Classes =
                Types->is(Expr::Sequence) ? Types->Items : Arguments{Types},
            Made;
  const Expr *KeepsRest = Call.argument(1, "return_remaining_strings");
  // It may have been given further options, or a file of flags.
  OptionParser Strict{.IsOpen =
                          KeepsRest || Parser.callee() != "HfArgumentParser" ||
                          Call.Items.size() > 1 || In.T.hasTouched(Parser)};
  for (const Expr *Class : Classes) {
    auto Fields = In.T.fieldsOf(Class);
    std::vector<const Expr *> Lineage = In.T.classesOf(Class);
    // A class from a library has fields that cannot be seen.
    bool TakesAny = Lineage.empty() || !Lineage.back()->is(Expr::Definition);
    Strict.IsOpen |= TakesAny || Class->Loc.File->text().contains("aliases");
    for (const auto &Field : Fields)
      for (const std::string &Name :
           {Field.first.str(), "no_" + Field.first.str()})
        Strict.Options.push_back(
            {&Call, {"--" + Name, "--" + hyphenated(Name)}});
    Made.push_back(callWithFlags(Class, Call.Loc, In, [&](StringRef Name) {
      return TakesAny || Fields.count(Name);
    }));
  }
  reportRefusedFlags(Strict, Call.Loc, In);
  if (KeepsRest)
    Made.push_back(In.T.make(Expr::Unknown, Call.Loc));
  return In.T.make(Expr::Sequence, Call.Loc, "", std::move(Made));
}

const Expr *entry::readSettings(const Expr &Call, Inputs &In) {
  if (const Expr *Table = readFile(Call, In))
    return Table;
  if (Call[0].is(Expr::Global) && Call[0].Text.starts_with("omegaconf."))
    return callOmegaConf(Call, In);
  if (const Expr *Parser = Call.receiverOf("parse_args_into_dataclasses"))
    return Parser->is(Expr::Call) ? parseIntoDataclasses(Call, *Parser, In)
                                  : nullptr;
  if (Call.Items.size() < 2)
    return nullptr;
  if (Call.calls("dataclasses", "asdict"))
    return Call.Items[1];
  if (Call.calls("", "len") && Call[1].names("sys", "argv"))
    return In.unlessHidden(In.T.make(Expr::Number, Call.Loc,
                                     toText(1 + In.Start.RankFlag.known() +
                                            In.Start.Call.Arguments.size())),
                           "");
  const Expr *Target =
      Call[1].is(Expr::Keyword) ? Call[1].Items[0] : Call.Items[1];
  if (!Target->is(Expr::Definition))
    return nullptr;
  if (Call.calls("",
                 "fire.Fire tyro.cli jsonargparse.CLI jsonargparse.auto_cli "
                 "simple_parsing.parse draccus.parse pyrallis.parse"))
    return callWithFlags(Target, Call.Loc, In);
  if (Call.calls("", "typer.run absl.app.run"))
    return In.T.invoke(
        Target, {In.T.make(Expr::Keyword, Call.Loc, "**", {Call.Items[0]})},
        Call.Loc);
  return nullptr;
}

/// Only the primary config is read. What its defaults list adds is unknown.
const Expr *entry::hydraConfig(const Expr &Decorator, Inputs &In) {
  auto Setting = [&](StringRef Flags, size_t Position,
                     StringRef Key) -> std::optional<std::string> {
    if (std::optional<Argument> Given = In.Start.Line.valueOf(Flags))
      return Given->Text;
    const Expr *Written = Decorator.argument(Position, Key);
    return Written ? In.T.stringOf(*Written) : std::nullopt;
  };
  std::optional<std::string> Folder =
                                 Setting("--config-path -cp", 0, "config_path"),
                             Name =
                                 Setting("--config-name -cn", 1, "config_name");
  const Expr *Config = nullptr;
  if (Folder && Name) {
    std::string File = absolutePath(
        *Folder + "/" + *Name + (formatOf(*Name) ? "" : ".yaml"),
        path::parent_path(absolutePath(Decorator.Loc.File->path())));
    Config =
        In.load(*In.T.make(Expr::String, Decorator.Loc, File), Format::Yaml);
  }
  bool IsWhole = Config && !In.T.member(Config, "defaults");
  if (!Config)
    Config = In.T.make(Expr::Dict, Decorator.Loc);
  else if (!IsWhole)
    In.assume(
        "that the config's defaults list overrides none of its own settings");
  if (!IsWhole)
    In.T.setOpen(Config);
  const Expr *Overrides =
      In.tableOf(assignmentsOf(In.Start.Call), Decorator.Loc);
  // An override that names no setting picks a file of a group, or changes one.
  for (StringRef Key : In.T.membersOf(Overrides))
    if (!IsWhole && !In.T.member(Config, Key))
      In.T.setMember(Overrides, Key, In.T.make(Expr::Unknown, Decorator.Loc));
  In.merge(Config, Overrides);
  return Config;
}
