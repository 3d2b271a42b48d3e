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

void meshc::markRepeats(Diagnostics &Found) {
  for (Diagnostic &D : Found)
    // Each slip in a script's text is a mistake of its own.
    if (D.Cause.empty() && D.Id != Rule::Syntax &&
        D.Id != Rule::BrokenCommand && D.Id != Rule::UnusedSuppression)
      D.Cause = formatted("{}{}{}", D.Message, D.Notes, D.Help);
}

void meshc::foldByCause(Diagnostics &Found) {
  Diagnostics Heads;
  std::map<std::tuple<const SourceFile *, const SourceFile *, Rule, Severity,
                      StringRef>,
           size_t>
      Places;
  for (const Diagnostic &D : Found) {
    auto [Place, IsNew] = Places.try_emplace(
        {D.JobFile, D.Loc.File, D.Id, D.Level, D.Cause}, Heads.size());
    if (IsNew || D.Cause.empty()) {
      Heads.push_back(D);
      continue;
    }
    Diagnostic &Head = Heads[Place->second];
    std::string Message =
        D.Message == Head.Message ? "the same here" : D.Message;
    if (!D.Help.empty() && D.Help != Head.Help)
      Message += "; " + D.Help;
    Head.Notes.push_back({D.Loc, std::move(Message)});
  }
  Found = std::move(Heads);
}
