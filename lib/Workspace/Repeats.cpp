//===- Repeats.cpp - Says each thing once ---------------------------------===//

#include "Workspace/Repeats.h"

using namespace meshc;

void RepeatFilter::foresee(const Diagnostics &Found) {
  for (const Diagnostic &D : Found)
    if (D.Loc.File->path().ends_with(".py")) {
      std::optional<Severity> &Level = Gravest[{D.Loc.File, D.Loc.Begin, D.Id}];
      Level = std::max(Level.value_or(D.Level), D.Level);
    } else {
      Severity &Level =
          Highest.try_emplace({D.Loc.File, D.Loc.Begin, D.Message}, D.Level)
              .first->second;
      Level = std::max(Level, D.Level);
    }
}

void RepeatFilter::apply(Diagnostics &Found) {
  std::erase_if(Found, [&](const Diagnostic &D) {
    if (auto Place = Gravest.find({D.Loc.File, D.Loc.Begin, D.Id});
        Place != Gravest.end())
      return Place->second != D.Level ||
             !std::exchange(Place->second, std::nullopt);
    if (auto Place = Highest.find({D.Loc.File, D.Loc.Begin, D.Message});
        Place != Highest.end() && Place->second > D.Level)
      return true;
    if (!Reported
             .emplace(Kept == Once ? nullptr : D.JobFile, D.Loc.File,
                      D.Loc.Begin, D.Message)
             .second)
      return true;
    // Other jobs may break the same rule at a shared line, with other numbers.
    return Kept == Once && D.JobFile && D.JobFile != D.Loc.File &&
           Owners.try_emplace({D.Loc.File, D.Loc.Begin, D.Id, D.Level},
                              D.JobFile)
                   .first->second != D.JobFile;
  });
}

/// What \p D shares with the other findings of its mistake, if it may have any.
/// The launches of a sweep each repeat a finding word for word, while each slip
/// in a script's text is one of its own.
static std::optional<std::string> causeOf(const Diagnostic &D) {
  if (!D.Cause.empty())
    return D.Cause;
  if (D.Id == Rule::Syntax || D.Id == Rule::BrokenCommand ||
      D.Id == Rule::UnusedSuppression)
    return std::nullopt;
  return formatted("{}{}{}", D.Message, D.Notes, D.Help);
}

/// The first of \p Alike, with the others as its notes.
static Diagnostic folded(ArrayRef<const Diagnostic *> Alike) {
  constexpr size_t MaxListed = 10;
  Diagnostic Head = *Alike.front();
  for (const Diagnostic *D : Alike.take_front(MaxListed).drop_front())
    Head.Notes.push_back(
        {D->Loc, D->Message == Head.Message ? "the same here" : D->Message});
  if (Alike.size() > MaxListed)
    Head.Notes.push_back(
        {{}, formatted("and {} more like these", Alike.size() - MaxListed)});
  return Head;
}

void meshc::foldByCause(Diagnostics &Found) {
  std::vector<SmallVector<const Diagnostic *, 1>> Groups;
  std::map<std::tuple<const SourceFile *, const SourceFile *, Rule, Severity,
                      std::optional<std::string>>,
           size_t>
      Places;
  for (const Diagnostic &D : Found) {
    std::optional<std::string> Cause = causeOf(D);
    auto [Place, IsNew] = Places.try_emplace(
        {D.JobFile, D.Loc.File, D.Id, D.Level, Cause}, Groups.size());
    (IsNew || !Cause ? Groups.emplace_back() : Groups[Place->second])
        .push_back(&D);
  }
  Diagnostics Heads;
  llvm::transform(Groups, std::back_inserter(Heads), folded);
  Found = std::move(Heads);
}
