//===- Table.cpp - Text in columns ----------------------------------------===//

#include "Support/Table.h"

#include "Support/Text.h"

using namespace meshc;

std::vector<std::string> meshc::alignColumns(const Table &Rows) {
  constexpr size_t MaxWidth = 32, Gap = 2;
  std::vector<size_t> Widths;
  for (const auto &Row : Rows) {
    Widths.resize(std::max(Widths.size(), Row.size()));
    for (auto [Cell, Width] : llvm::zip(Row, Widths))
      if (codePoints(Cell) <= MaxWidth)
        Width = std::max(Width, codePoints(Cell));
  }

  std::vector<std::string> Lines;
  for (const auto &Row : Rows) {
    std::string Line;
    for (auto [Cell, Width] : llvm::zip(Row, Widths))
      Line += printable(Cell) +
              std::string(Width - std::min(Width, codePoints(Cell)) + Gap, ' ');
    Lines.push_back(StringRef(Line).rtrim().str());
  }
  return Lines;
}

void meshc::printTable(StringRef Heading, const Table &Rows, raw_ostream &OS) {
  if (Rows.empty())
    return;
  OS << '\n' << printable(Heading) << '\n';
  for (const std::string &Line : alignColumns(Rows))
    OS << "  " << Line << '\n';
}
