//===- Expectations.cpp - Holds diagnostics against comments --------------===//

#include "Expectations.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

namespace {
struct Line {
  StringRef Kind;
  int Number;
  std::string Text;
  bool MustBeExpected = false;
  bool Matched = false;
};
} // namespace

static std::vector<Line> flatten(const SourceFile &File,
                                 ArrayRef<Diagnostic> Found) {
  std::vector<Line> Lines;
  for (const Diagnostic &D : Found) {
    auto NumberOf = [&](const Location &Loc) {
      return static_cast<int>(
          (Loc.File == &File ? Loc : D.Loc).position().Line);
    };
    Lines.push_back({nameOf(D.Level), NumberOf(D.Loc),
                     formatted("{} [{}]", D.Message, D.Id), true});
    for (const Note &N : D.Notes)
      Lines.push_back({"note", NumberOf(N.Loc), N.Message});
    Lines.push_back({"help", NumberOf(D.Loc), D.Help});
  }
  return Lines;
}

static std::vector<Line> expectationsIn(const SourceFile &File) {
  std::vector<Line> Lines;
  int Number = 0;
  for (StringRef Text : llvm::split(File.text(), '\n')) {
    ++Number;
    auto [Head, Body] = Text.split("# expected-").second.split("{{");
    if (Head.empty())
      continue;
    auto [Kind, Offset] = Head.split('@');
    int Distance = 0;
    llvm::to_integer(Offset.trim("+ "), Distance, 10);
    Lines.push_back(
        {Kind.trim(), Number + Distance, Body.rsplit("}}").first.str()});
  }
  return Lines;
}

bool meshc::verifyDiagnostics(const SourceFile &File,
                              ArrayRef<Diagnostic> Found, raw_ostream &Err) {
  std::vector<Line> Actual = flatten(File, Found);
  bool Agrees = true;
  auto Report = [&](const Line &L, StringRef Problem) {
    Err << formatted("{}:{}: {} {}: {}\n", File.path(), L.Number, Problem,
                     L.Kind, printable(L.Text));
    Agrees = false;
  };

  for (const Line &Wanted : expectationsIn(File)) {
    auto IsThere = [&](const Line &L) {
      return !L.Matched && L.Kind == Wanted.Kind && L.Number == Wanted.Number;
    };
    auto Match = llvm::find_if(Actual, [&](const Line &L) {
      return IsThere(L) && StringRef(L.Text).contains(Wanted.Text);
    });
    if (Match != Actual.end() && !Wanted.Text.empty()) {
      Match->Matched = true;
      continue;
    }
    Report(Wanted, "missing");
    for (const Line &L : Actual)
      if (IsThere(L) && !L.MustBeExpected)
        Report(L, "found instead this");
  }
  for (const Line &L : Actual)
    if (L.MustBeExpected && !L.Matched)
      Report(L, "unexpected");
  return Agrees;
}
