//===- Argparse.cpp - The values that argparse gives ----------------------===//

#include "Frontend/Entry/EntryScript.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::entry;

bool entry::isOption(const Expr &E) {
  if (!E.is(Expr::Attribute))
    return false;
  bool IsFirst = E[0].is(Expr::Index) && E[0][1].is(Expr::Number, "0");
  const Expr &Call = IsFirst ? E[0][0] : E[0];
  return Call.receiverOf(IsFirst ? "parse_known_args" : "parse_args") &&
         Call.Items.size() == 1;
}

static std::vector<std::string> flagsOf(const Expr &Declaration) {
  std::vector<std::string> Flags;
  for (const Expr *Item : Declaration.Items)
    if (Item->is(Expr::String) && Item->Text.starts_with("-"))
      Flags.push_back(Item->Text);
  return Flags;
}

static std::string destinationOf(const Expr &Declaration) {
  if (const Expr *Named = Declaration.argument(ByKeyword, "dest"))
    return Named->Text;
  for (StringRef Flag : flagsOf(Declaration))
    if (Flag.consume_front("--"))
      return underscored(Flag);
  return "";
}

static bool mayChange(const Expr &Call, const Expr &Options) {
  if (Call.Items.empty())
    return true;
  // `args.__dict__.update(...)`, or a store into that dictionary.
  if (!Call[0].Items.empty() && Call[0][0].is(Expr::Attribute, "__dict__"))
    return Call[0][0].Items[0] == &Options;
  return Call.is(Expr::Call) &&
         !isOneOf(Call.callee(), "print pprint info debug str format") &&
         llvm::any_of(Call.Items, [&](const Expr *Given) {
           return (Given->is(Expr::Keyword) ? Given->Items[0] : Given) ==
                  &Options;
         });
}

/// Null unless one add_argument, and nothing else, decides \p Option.
const Expr *EntryScript::declarationOf(const Expr &Option) const {
  const Expr *Found = nullptr;
  for (const Event &Earlier : events()) {
    const Expr &Call = *Earlier.What;
    if (Call.Serial > Option.Serial)
      break;
    if (Call.receiverOf("set_defaults add_subparsers") ||
        mayChange(Call, Option[0]) ||
        (Call.callee().ends_with("Parser") &&
         (!Call.calls("argparse", "ArgumentParser") ||
          Call.argument(ByKeyword, "fromfile_prefix_chars"))))
      return nullptr;
    if (Call.receiverOf("add_argument") && destinationOf(Call) == Option.Text &&
        std::exchange(Found, &Call))
      return nullptr;
  }
  return Found;
}

Value<Scalar> EntryScript::optionValue(const Expr &Option) const {
  auto Unknown = Value<Scalar>::unknown(
      formatted("meshc cannot tell the value of the option {}", Option.Text));
  const Expr *Declaration = declarationOf(Option);
  if (!Declaration || Declaration->argument(ByKeyword, "nargs") ||
      !Line.Unseen.Anything.empty() || !Line.Unseen.Candidates.empty())
    return Unknown;
  const Expr *Action = Declaration->argument(ByKeyword, "action"),
             *Type = Declaration->argument(ByKeyword, "type"),
             *Default = Declaration->argument(ByKeyword, "default");
  bool IsSwitch = Action && Action->is(Expr::String, "store_true store_false");
  bool IsNumber = Type && Type->names("", "int float");
  if ((Action && !IsSwitch) || (Type && !IsNumber && !Type->names("", "str")))
    return Unknown;

  std::vector<std::string> Flags = flagsOf(*Declaration);
  for (const CommandLineFlag &Given : llvm::reverse(Line.Flags)) {
    // argparse takes the start of a flag for the whole.
    if (llvm::none_of(Flags, [&](StringRef Flag) {
          return Flag.starts_with(Given.Name);
        }))
      continue;
    if (!llvm::is_contained(Flags, Given.Name) ||
        Given.From.Kind == Origin::Unknown)
      return Unknown;
    if (IsSwitch)
      return {double(Action->Text == "store_true"), Given.From};
    if (Given.Values.empty() || !Given.Values[0].known())
      return Unknown;
    Value<Scalar> Result{Given.Values[0].Text, Given.Values[0].From};
    Result.From.Name = Given.Name;
    if (double Number = 0; IsNumber)
      return llvm::to_float(Given.Values[0].Text, Number)
                 ? Value<Scalar>{Number, Result.From}
                 : Unknown;
    return Result;
  }

  // A launcher may add --local_rank.
  if (Option.Text == "local_rank" ||
      (Default && IsNumber && Default->is(Expr::String)))
    return Unknown;
  Value<Scalar> Result =
      Default ? valueOf(*Default)
              : Value<Scalar>::fixed(
                    IsSwitch ? Scalar(double(Action->Text == "store_false"))
                             : Scalar());
  if (Result.known() && !Line.Unseen.Assumption.empty())
    Result.From = {Origin::Assumed, "", Line.Unseen.Assumption,
                   Result.From.Loc};
  return Result;
}
