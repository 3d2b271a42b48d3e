//===- Suppressions.cpp - Comments that hide findings ---------------------===//

#include "Driver/Suppressions.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

namespace {
/// One rule of `# meshc: ignore[rule, ...]` or `# meshc: ignore-file[rule,
/// ...]`.
struct Suppression {
  Location Name;
  Location Covers;
  bool IsUsed = false;
};
} // namespace

static bool isCode(const Location &Line) {
  StringRef Text = Line.text().trim();
  return !Text.empty() &&
         ((!Text.starts_with("#") && !Text.starts_with("//")) ||
          Text.starts_with("#SBATCH"));
}

/// The line of \p Offset, or else the next with code, and all that continues
/// it: no comment can stand inside a shell command or a string.
static Location statementAt(const SourceFile &File, size_t Offset) {
  size_t Size = File.text().size();
  Location Whole = wholeLine(File, Offset);
  while (!isCode(Whole) && Whole.End < Size)
    Whole = wholeLine(File, Whole.End);
  auto GoesOn = [&] {
    StringRef Text = Whole.text();
    return Text.rtrim().ends_with("\\") ||
           (!Text.contains('#') &&
            (Text.count('"') - Text.count("\\\"")) % 2 == 1);
  };
  while (Whole.End < Size && GoesOn())
    Whole.End = wholeLine(File, Whole.End).End;
  while (Whole.Begin > 0 &&
         wholeLine(File, Whole.Begin - 1).text().rtrim().ends_with("\\"))
    Whole.Begin = wholeLine(File, Whole.Begin - 1).Begin;
  return Whole;
}

static std::vector<Suppression> suppressionsIn(const SourceFile &File) {
  constexpr StringLiteral Mark = "meshc:";
  std::vector<Suppression> All;
  StringRef Text = File.text();
  for (size_t At = Text.find(Mark); At != StringRef::npos;
       At = Text.find(Mark, At + 1)) {
    StringRef Before = Text.take_front(At).rtrim(" \t");
    StringRef Rest = Text.substr(At + Mark.size()).split('\n').first.ltrim();
    bool IsForFile = Rest.consume_front("ignore-file[");
    if (!(Before.ends_with("#") || Before.ends_with("//")) ||
        !(IsForFile || Rest.consume_front("ignore[")))
      continue;
    Location Covers =
        IsForFile ? Location{&File, 0, Text.size()} : statementAt(File, At);
    for (StringRef Name : llvm::split(Rest.split(']').first, ',')) {
      size_t Begin = Name.trim().begin() - Text.begin();
      All.push_back({{&File, Begin, Begin + Name.trim().size()}, Covers});
    }
  }
  return All;
}

static Diagnostic remarkOn(const Suppression &Unused) {
  StringRef Name = Unused.Name.text();
  Diagnostic D{Rule::UnusedSuppression,
               Severity::Remark,
               Unused.Name,
               formatted("there is no {} finding here to suppress", Name),
               {},
               "remove it"};
  if (fromName<Rule>(Name))
    return D;
  std::vector<StringRef> Names(std::begin(Spelling<Rule>::Names),
                               std::end(Spelling<Rule>::Names));
  std::optional<StringRef> Near = nearMiss(Name, Names);
  D.Message = formatted("there is no rule '{}'", Name);
  D.Help = Near ? formatted("did you mean '{}'?", *Near)
                : "`meshc explain` lists them";
  return D;
}

void meshc::applySuppressions(Findings &All, const SourceFile *Own) {
  std::map<const SourceFile *, std::vector<Suppression>> ByFile;
  auto In = [&](const SourceFile *File) -> std::vector<Suppression> & {
    auto [Place, IsNew] = ByFile.try_emplace(File);
    if (IsNew && File)
      Place->second = suppressionsIn(*File);
    return Place->second;
  };
  std::erase_if(All.Found, [&](const Diagnostic &D) {
    bool IsHidden = false;
    auto Consult = [&](const Location &Loc) {
      for (Suppression &S : In(Loc.File))
        if (S.Name.text() == nameOf(D.Id) && S.Covers.Begin <= Loc.Begin &&
            Loc.Begin < S.Covers.End)
          IsHidden = S.IsUsed = true;
    };
    Consult(D.Loc);
    for (const Note &N : D.Notes)
      Consult(N.Loc);
    return IsHidden;
  });
  for (const Suppression &S : In(Own))
    if (!S.IsUsed && llvm::none_of(All.Skipped, [&](const SkippedCheck &Check) {
          return nameOf(Check.Id) == S.Name.text();
        }))
      All.Found.push_back(remarkOn(S));
}
