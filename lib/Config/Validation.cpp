//===- Validation.cpp - Holds a config against its schema -----------------===//

#include "Config/Validation.h"

#include "Config/ForkFlags.h"
#include "Config/Invocation.h"
#include "Config/Values.h"
#include "Config/Versions.h"
#include "Support/Paths.h"

using namespace meshc;

namespace {

class Validator {
public:
  Validator(const Node &Root, const Schema &Keys, const LoadContext &Around,
            Findings &Out)
      : Root(Root), Keys(Keys), Around(Around), Out(Out),
        IsExtended(Around.IsExtended ||
                   (Keys.IsExtended && Keys.IsExtended(Root))),
        Uses(usesIn(Root, Keys)), Result{chooseRelease(Uses, Keys, Around)} {}

  Validation run() &&;

private:
  Flag refuses(StringRef Section) const;
  Flag refuses(const KeyUse &U) const;
  bool mayBeNew(const KeyUse &U) const { return IsExtended || U.isOwn(); }
  std::optional<std::string> findIntended(const KeyUse &U) const;
  bool isInForksSpelling(const KeyUse &U, StringRef Intended) const;
  bool losesNothing(const KeyUse &U, StringRef Intended) const;
  void distrust(StringRef Path, const KeyUse &Because) {
    Because.distrust(Path, Root, Result);
  }
  Diagnostic &reportKey(const KeyUse &U, std::string Message);

  void check(const KeyUse &U);
  void checkUnknown(const KeyUse &U);
  void checkOutOfVersion(const KeyUse &U);

  const Node &Root;
  const Schema &Keys;
  const LoadContext &Around;
  Findings &Out;
  bool IsExtended;
  std::vector<KeyUse> Uses;
  Validation Result;
  ValueChecker Values{Keys, Around, Result, Out.Found};
};

} // namespace

static bool givesASize(StringRef Key) {
  return namesADegree(Key) || mentions(Key, "batch");
}

/// Whether \p U stands among so many unknown keys that they must be a fork's.
static bool hasForksKeys(const KeyUse &U, const Schema &Keys) {
  constexpr int Many = 5;
  return llvm::count_if(U.Table->Entries, [&](const Entry &E) {
           return !Keys.find(joinPath(U.Section, E.Key));
         }) >= Many;
}

Flag Validator::refuses(StringRef Section) const {
  if (Keys.IsClosed)
    return Flag::fixed(true);
  std::optional<Version> First = Keys.refusesFrom(Section);
  return First && !IsExtended ? Result.Framework.since(*First)
                              : Flag::fixed(false);
}

Flag Validator::refuses(const KeyUse &U) const {
  if (U.isOwn())
    return Flag::fixed(false);
  const Location &Key = U.Written->KeyLoc;
  // argparse takes the start of a flag for the whole.
  auto IsAbbreviated = [&](StringRef Whole) {
    return Whole != U.Written->Key && Whole.starts_with(U.Written->Key);
  };
  if (Keys.RefusesFlags && !IsExtended && Key && Key.text().starts_with("--") &&
      llvm::none_of(Keys.find(U.Section)->Children, IsAbbreviated))
    return Flag::fixed(true);
  return refuses(U.Section);
}

/// Whether two names end in different abbreviations, as `use_moe` and `use_moa`
/// or `num_cpus` and `num_gpus` do. Most letters make another one, so neither
/// is a slip for the other.
static bool differInAbbreviation(StringRef Name, StringRef Other) {
  auto [Start, End] = Name.rsplit('_');
  return !End.empty() && (End.size() <= 3 || isOneOf(End, "cpus gpus")) &&
         Name.size() == Other.size() && Other.starts_with(Start.str() + "_");
}

std::optional<std::string> Validator::findIntended(const KeyUse &U) const {
  StringRef Name = U.Written->Key;
  // An underscore in front keeps a program's own key apart from the usual one.
  if (mayBeNew(U) && Name.starts_with("_"))
    return std::nullopt;
  // Looking up the versions of Megatron's thousand flags is slow, so that waits
  // until some name is close.
  std::vector<StringRef> Siblings;
  if (Keys.nearestKey(U.Section, Name))
    Siblings = ArrayRef(Keys.find(U.Section)->Children);
  std::erase_if(Siblings, [&](StringRef Key) {
    return !Keys.find(joinPath(U.Section, Key))
                ->existsIn(Result.Framework.Newest);
  });

  // Beside `beta2`, `beta3` is more likely a fork's own key than a slip.
  std::vector<StringRef> Absent = Siblings;
  std::erase_if(Absent, [&](StringRef Key) {
    // A flag may well be meant to override what the config has.
    const Entry *Beside = U.Table->findEntry(Key);
    return Beside && Beside->KeyLoc.File == U.Written->KeyLoc.File;
  });
  std::optional<StringRef> Near = nearMiss(Name, Absent);
  // Any two-letter name is one edit from most others, and an extension's keys
  // often resemble the ones that they stand in for.
  if (Near && (Name.size() > 2 || Near->equals_insensitive(Name)) &&
      (!mayBeNew(U) ||
       (Name.edit_distance(*Near) == 1 && !differInAbbreviation(Name, *Near))))
    return joinPath(U.Section, *Near);

  // Short names such as `enable` and `seed` belong in many sections.
  constexpr size_t DistinctiveLength = 12;
  if (!mayBeNew(U) && !Name.starts_with("--") &&
      (Keys.IsClosed || Name.size() >= DistinctiveLength))
    if (std::vector<std::string> Elsewhere = Keys.pathsNamed(Name);
        Elsewhere.size() == 1)
      return Elsewhere.front();
  if (Near = nearMiss(Name, Siblings); Near && Keys.IsClosed)
    return joinPath(U.Section, *Near);
  return std::nullopt;
}

/// Whether \p U is upstream's flag with underscores, in a job for an absent
/// fork that spells its own flags so. That fork may well define both.
bool Validator::isInForksSpelling(const KeyUse &U, StringRef Intended) const {
  auto IsForksOwn = [&](const KeyUse &Other) {
    StringRef Name = Other.Written->Key;
    return !Other.Field && Name.starts_with("--") && Name.contains('_') &&
           !findIntended(Other);
  };
  return !Around.Source && !Result.Framework.isPinned() &&
         !givesASize(U.Written->Key) && hyphenated(U.path()) == Intended &&
         llvm::any_of(Uses, IsForksOwn);
}

/// Whether the misplaced \p U would change nothing at \p Intended: the value is
/// there already, it is a switch's default, or the feature that it tunes is
/// off.
bool Validator::losesNothing(const KeyUse &U, StringRef Intended) const {
  if (Flag Refused = refuses(U); sectionOf(Intended) == U.Section ||
                                 (Refused.is(true) && !Refused.From.IsGuess))
    return false;
  const Node &Value = *U.Written->Value;
  bool IsOn = Keys.IsOnByDefault && Keys.IsOnByDefault(Intended, Root);
  if (const Node *There = Root.find(Intended);
      There ? Value.repeats(*There)
            : Value.is(Node::Bool) && (Value.Whole != 0) == IsOn)
    return true;
  std::string Switch = joinPath(sectionOf(Intended), "enabled");
  const Schema::Field *Field = Keys.find(Switch);
  const Node *Given = Root.find(Switch);
  return Field && Switch != Intended &&
         (!Given || StringRef(Given->Text).equals_insensitive("false"));
}

Diagnostic &Validator::reportKey(const KeyUse &U, std::string Message) {
  Flag Refused = refuses(U);
  // Forks add many flags, and some are spelled much like upstream's.
  // A key that only the repository's copy lacks may be meant for another copy.
  bool MayBeAForks =
      Around.Source
          ? !Around.Source->listsKeys() || (U.Field && !Around.SeesEveryFlag)
          : !Result.Framework.isPinned() &&
                (Keys.IsOftenForked || U.Written->Key.starts_with("--"));
  Diagnostic D{Rule::UnknownKey, Severity::Warning, U.Written->KeyLoc,
               std::move(Message)};

  if (Refused.From.isAssumed())
    D.Notes.push_back(
        {{}, "this assumes " + Refused.From.Reason, /*IsAssumption=*/true});
  else if (*Refused && !MayBeAForks)
    D.Level = Severity::Error;
  if (!Keys.IsClosed && !mayBeNew(U))
    D.Message += formatted(", so it {}", *Refused ? "refuses to start"
                                                  : "ignores the setting");
  return Out.Found.emplace_back(std::move(D));
}

/// Whether the program of \p Call, or a module that it imports, quotes \p Flag
/// or has a dataclass field for it. That finds a program's own flags, and the
/// parser of a fork which has left the framework's layout.
static bool isDeclaredBy(const Invocation &Call, StringRef Flag) {
  std::string Field = formatted("  {}: ", underscored(Flag.ltrim('-')));
  auto Declares = [&](const SourceFile *Module) {
    StringRef Text = Module ? Module->text() : "";
    // The default tells a field from a docstring's list of arguments.
    return Text.contains(formatted("\"{}\"", Flag)) ||
           Text.contains(formatted("'{}'", Flag)) ||
           Text.split(Field).second.split('\n').first.contains(" = ");
  };
  return Declares(Call.programFile()) || llvm::any_of(Call.imports(), Declares);
}

void Validator::checkUnknown(const KeyUse &U) {
  std::optional<std::string> Intended = findIntended(U);
  if (StringRef Flag = U.Written->KeyLoc.text().split('=').first;
      Intended && Flag.starts_with("--") && !Around.SeesEveryFlag &&
      Around.Call && isDeclaredBy(*Around.Call, Flag))
    Intended.reset();
  bool Refused = *refuses(U);
  Release &R = Result.Framework;
  bool KnowsEveryKey =
      Keys.IsClosed ||
      (Around.Source ? Around.SeesEveryFlag && Around.Source->listsKeys()
                     : R.isPinned() && R.Newest <= Keys.newestVersion());
  if (!Intended && !(Refused && KnowsEveryKey)) {
    if (!Refused || R.ForkKey.known())
      return;
    R.ForkKey = {U.path(), atKey(*U.Written)};
    // Such a key may change the mesh or the batch in ways that meshc lacks.
    Out.Skipped.push_back(
        {Rule::UnknownKey,
         formatted(
             "{} is a fork's key or a mistake (pin the version of {} to tell)",
             U.path(), Keys.Name),
         givesASize(U.Written->Key) ? Lack::Understanding : Lack::Other});
    return;
  }

  bool IsMinor = Intended && (isInForksSpelling(U, *Intended) ||
                              losesNothing(U, *Intended));
  // Among hundreds of known keys, some resemble those that a fork has added.
  IsMinor |= Intended && !givesASize(*Intended) &&
             (Refused || Keys.IsOftenForked) && !Keys.IsClosed &&
             !Around.Source && !R.isPinned() && hasForksKeys(U, Keys);
  // A program may name the keys of its own config as it likes.
  IsMinor |= IsExtended && U.Written->From == Entry::Declared;
  Diagnostic &D = reportKey(
      U, Keys.IsClosed ? formatted("unknown key '{}'", U.path())
                       : formatted("{} has no key '{}'", Keys.Name, U.path()));
  if (IsMinor)
    D.Level = Severity::Remark;
  if (Intended) {
    D.Help = formatted("did you mean '{}'?", *Intended);
    distrust(*Intended, U);
    // Keys that were copied from one section into another are one mistake.
    if (sectionOf(*Intended) != U.Section && !Keys.IsClosed)
      D.Cause = formatted("{} for {}", U.Section, sectionOf(*Intended));
  } else if (Keys.IsClosed) {
    D.Help = "the keys here are " + listing(Keys.find(U.Section)->Children);
    for (StringRef Sibling : Keys.find(U.Section)->Children)
      if (!U.Section.empty())
        distrust(joinPath(U.Section, Sibling), U);
  }
}

/// Renames a key in its place, or moves its line to another TOML table.
static std::vector<Edit> renameKey(const Node &Root, const KeyUse &U,
                                   StringRef Path) {
  const Location &Key = U.Written->KeyLoc;
  size_t Offset = Key ? Key.text().rfind(U.Written->Key) : StringRef::npos;
  if (Offset == StringRef::npos)
    return {};
  const SourceFile &File = *Key.File;
  Location Name{&File, Key.Begin + Offset,
                Key.Begin + Offset + U.Written->Key.size()};
  if (sectionOf(Path) == U.Section)
    return {{Name, lastPart(Path).str()}};

  Location Line = wholeLine(File, Name.Begin);
  if (formatOf(File.path()) != Format::Toml ||
      U.Written->Value->Loc.End > Line.End ||
      !File.text().slice(Line.Begin, Name.Begin).trim().empty())
    return {};
  StringRef Break = lineBreakOf(File);
  Location Whole = withCommentsAbove(Line);
  std::string Moved = formatted(
      "{}{}{}{}", File.text().slice(Whole.Begin, Name.Begin), lastPart(Path),
      File.text().slice(Name.End, Line.End).rtrim("\r\n"), Break);
  const Entry *Table = Root.findEntry(sectionOf(Path));
  if (Table && Table->KeyLoc.File != &File)
    return {};
  size_t At =
      Table ? wholeLine(File, Table->KeyLoc.Begin).End : File.text().size();
  return {{Whole, ""},
          {{&File, At, At},
           Table ? Moved
                 : formatted("{0}[{1}]{0}{2}", Break, sectionOf(Path), Moved)}};
}

/// The path that replaces the retired \p Field in version \p In. A key may have
/// been renamed more than once.
static StringRef successorIn(Version In, const Schema::Field &Field,
                             const Schema &Keys) {
  const Schema::Field *Last = Keys.find(Field.Successor);
  if (Last && !Last->existsIn(In))
    for (StringRef Between : Last->Predecessors)
      if (Keys.find(Between)->existsIn(In))
        return Between;
  return Field.Successor;
}

void Validator::checkOutOfVersion(const KeyUse &U) {
  const Release &R = Result.Framework;
  distrust(U.Field->Successor, U);
  if (!Keys.find(U.Section)->existsIn(R.Newest) ||
      (IsExtended && U.Field->Successor.empty()))
    return;

  bool IsRetired = U.Field->Last < R.Newest;
  Diagnostic &D =
      reportKey(U, formatted("{} {} {} '{}'", Keys.Name, R.Label,
                             IsRetired ? "no longer has" : "does not yet have",
                             U.path()));
  StringRef Successor = successorIn(R.Newest, *U.Field, Keys);
  if (!Successor.empty())
    D.Help = formatted("the key is now '{}'", Successor);
  D.Cause = IsRetired ? "an older release" : "a newer release";
  // Examples outlive their keys, which matters if those gave the job's sizes.
  if (R.Source && R.Source->listsKeys() && IsRetired && !*refuses(U) &&
      !givesASize(U.Written->Key))
    D.Level = Severity::Remark;
  if (R.isPinned()) {
    if (const Schema::Field *Next = Keys.find(Successor);
        !Successor.empty() && Next && Next->existsIn(R.Newest) &&
        !Root.find(Successor))
      D.Fix = renameKey(Root, U, Successor);
    return;
  }
  // No release has both keys, so a fork or a commit between releases may.
  D.Level = Severity::Remark;
  auto Newer = llvm::find_if(Uses, [&](const KeyUse &Other) {
    return Other.datesConfig() && Other.Field->Since == R.Oldest;
  });
  if (Newer != Uses.end() && !(R.Source && R.Source->listsKeys()))
    D.Notes.push_back(
        {Newer->Written->KeyLoc,
         formatted("no version has both it and '{}'", Newer->path())});
}

void Validator::check(const KeyUse &U) {
  const Release &R = Result.Framework;
  const Checkout *Source = Around.Source.get();
  bool IsFlag = Source && Source->listsFlags();
  if (IsFlag && judgeByFork(Root, U, Around, Result, Out.Found))
    return;
  // A list of names does not show that a key is in its right section.
  bool IsDefined = Source && Source->definesKey(U.path()) &&
                   (U.Field || Source->Lists != Checkout::Names ||
                    Keys.pathsNamed(U.Written->Key).empty());
  if (IsDefined ? differsFromUpstream(U, *Source, R.Newest)
                : U.predatesSection() && (U.isOwn() || !R.isPinned()))
    Result.Unreadable[U.path()] = formatted("{} is a fork's key", U.path());
  else if (!U.Field)
    checkUnknown(U);
  else if (!IsFlag && !IsDefined && !U.isOwn() && !U.Field->existsIn(R.Newest))
    checkOutOfVersion(U);
  else
    Values.check(U);
}

Validation Validator::run() && {
  const Release &R = Result.Framework;

  // Each unknown key is compared with every known one, which is slow, and a
  // file with more unknown keys than this is no config.
  constexpr unsigned MaxUnknownKeys = 100;
  unsigned Unknown = 0;

  for (const KeyUse &U : Uses) {
    if (const Node &N = *U.Written->Value; U.Written->From == Entry::Default) {
      if (U.Field && !N.is(Node::Null) &&
          (isPlaceholder(N) ? N.Text != "???" : !U.Field->Holds.convert(N)))
        Result.Unreadable[U.path()] =
            formatted("meshc cannot read the default of {}", U.path());
      continue;
    }
    if (!U.Field && ++Unknown > MaxUnknownKeys)
      continue;
    check(U);
  }
  if (Unknown > MaxUnknownKeys && refuses("").is(true))
    Out.Skipped.push_back(
        {Rule::UnknownKey,
         formatted("more than {} keys are unknown", MaxUnknownKeys)});
  if (R.Label.From.IsGuess)
    remarkOnRetired(Uses, Keys, R, Out.Found);
  return std::move(Result);
}

Validation meshc::validate(const Node &Root, const Schema &Keys,
                           const LoadContext &Around, Findings &Out) {
  return Validator(Root, Keys, Around, Out).run();
}

Provenance meshc::atValue(const Node &N) {
  return {N.Doubt.empty() ? Origin::Written : Origin::Assumed, "", N.Doubt,
          N.Loc};
}

Provenance meshc::atKey(const Entry &E) {
  Provenance From = atValue(*E.Value);
  From.Loc = E.KeyLoc;
  return From;
}
