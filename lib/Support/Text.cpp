//===- Text.cpp - Building and printing messages --------------------------===//

#define FMT_HEADER_ONLY
#include "Support/Text.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

#include <fmt/format.h>

#include <bit>

using namespace meshc;

std::string meshc::detail::format(fmt::string_view Format,
                                  fmt::format_args Arguments) {
  return fmt::vformat(Format, Arguments);
}

std::string meshc::toText(double Number) { return fmt::to_string(Number); }

llvm::Error meshc::failure(StringRef Message) {
  return llvm::createStringError(llvm::inconvertibleErrorCode(), Message);
}

std::string meshc::counted(int64_t Count, StringRef Noun) {
  StringRef Plural = Noun.ends_with("ch") || Noun.ends_with("s") ? "es" : "s";
  return formatted("{} {}{}", Count, Noun, Count == 1 ? "" : Plural);
}

std::string meshc::zeroPadded(int64_t Number, size_t Width) {
  return fmt::format("{:0{}}", Number, std::max<size_t>(Width, 1));
}

std::string meshc::underscored(StringRef Name) {
  std::string Result = Name.str();
  std::replace(Result.begin(), Result.end(), '-', '_');
  return Result;
}

std::string meshc::hyphenated(StringRef Name) {
  std::string Result = Name.str();
  std::replace(Result.begin(), Result.end(), '_', '-');
  return Result;
}

StringRef meshc::lastPart(StringRef Dotted) {
  return Dotted.substr(Dotted.rfind('.') + 1);
}

StringRef meshc::leadingName(StringRef Text) {
  StringRef Name = Text.take_while(isInName);
  return !Name.empty() && llvm::isDigit(Name.front()) ? Name.take_front(0)
                                                      : Name;
}

bool meshc::isVariableName(StringRef Text) {
  return !Text.empty() && leadingName(Text) == Text;
}

size_t meshc::codePoints(StringRef Text) {
  return Text.size() - llvm::count_if(Text, continuesCharacter);
}

std::string meshc::printable(StringRef Text) {
  std::string Result;
  while (!Text.empty()) {
    const llvm::UTF8 *Next = Text.bytes_begin();
    llvm::UTF32 Point = 0;
    bool Valid =
        llvm::convertUTF8Sequence(&Next, Text.bytes_end(), &Point,
                                  llvm::strictConversion) == llvm::conversionOK;
    size_t Length = Valid ? Next - Text.bytes_begin() : 1;
    if (Valid && llvm::sys::unicode::isPrintable(static_cast<int>(Point)))
      Result += Text.take_front(Length);
    else if (Text.front() == '\n')
      Result += "\\n";
    else
      for (char Byte : Text.take_front(Length))
        Result += "\\x" + llvm::toHex(StringRef(&Byte, 1));
    Text = Text.drop_front(Length);
  }
  return Result;
}

void meshc::printVerbatim(StringRef Text, raw_ostream &OS) {
  while (OS.is_displayed() && !Text.empty()) {
    size_t End = Text.find_first_of("\t\n");
    OS << printable(Text.take_front(End)) << Text.substr(End, 1);
    Text = Text.substr(End).substr(1);
  }
  OS << Text;
}

/// Edit distance, in which swapping two neighbours is one edit.
static unsigned typoDistance(StringRef Word, StringRef Candidate,
                             unsigned Limit) {
  if (Word.size() == Candidate.size()) {
    llvm::SmallString<64> Swapped(Word);
    auto *Differs =
        std::mismatch(Swapped.begin(), Swapped.end(), Candidate.begin()).first;
    if (Swapped.end() - Differs >= 2) {
      std::iter_swap(Differs, Differs + 1);
      if (Swapped == Candidate)
        return 1;
    }
  }
  return Word.edit_distance(Candidate, /*AllowReplacements=*/true, Limit);
}

/// A bit for each letter that \p Text has. One edit changes at most two bits.
static uint32_t lettersOf(StringRef Text) {
  uint32_t Bits = 0;
  for (char C : Text)
    Bits |= uint32_t(llvm::isAlpha(C)) << (C & 31);
  return Bits;
}

std::optional<StringRef> meshc::nearMiss(StringRef Word,
                                         ArrayRef<StringRef> Candidates) {
  auto Folded = [](StringRef Text) {
    llvm::SmallString<64> Result(Text);
    for (char &C : Result)
      C = C == '-' ? '_' : llvm::toLower(C);
    return Result;
  };
  // Two edits turn one short word into many others.
  unsigned Limit = Word.size() < 10 ? 1 : 2;
  llvm::SmallString<64> Typed = Folded(Word);
  uint32_t Letters = lettersOf(Word);
  std::optional<StringRef> Best;
  unsigned BestDistance = Limit + 1;
  for (StringRef Candidate : Candidates) {
    if (Candidate.size() > Word.size() + Limit ||
        Word.size() > Candidate.size() + Limit ||
        unsigned(std::popcount(Letters ^ lettersOf(Candidate))) > 2 * Limit)
      continue;
    unsigned Distance = typoDistance(Typed, Folded(Candidate), Limit);
    // Of equals, the one that starts alike: `tpp` is tp, not pp.
    bool StartsAlike = Candidate.take_front() == Word.take_front();
    if (Distance < BestDistance ||
        (Best && Distance == BestDistance && StartsAlike)) {
      Best = Candidate;
      BestDistance = Distance;
    }
  }
  return Best;
}

SmallVector<StringRef> meshc::words(StringRef Text) {
  SmallVector<StringRef> Result;
  Text.split(Result, ' ', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return Result;
}

bool WordList::search(StringRef Word) const {
  // Splitting the list would take a third of the Python parser's time.
  std::string_view All = Text;
  for (size_t At = 0; (At = All.find(Word, At)) != All.npos; ++At)
    if (size_t End = At + Word.size(); (At == 0 || All[At - 1] == ' ') &&
                                       (End == All.size() || All[End] == ' '))
      return !Word.contains(' ');
  return false;
}

std::string meshc::rounded(double Number, int Decimals) {
  return fmt::format("{:.{}f}", Number, Decimals);
}

std::string meshc::grouped(double Number) {
  std::string Digits = rounded(Number, 0);
  for (size_t End = Digits.size(); End > 3; End -= 3)
    Digits.insert(End - 3, ",");
  return Digits;
}

/// Takes the first piece off \p Name.
static StringRef takePiece(StringRef &Name) {
  auto Separates = [](char C) {
    return C == '-' || C == '_' || C == '.' || C == ' ';
  };
  StringRef Piece =
      Name.take_front(llvm::find_if(Name, Separates) - Name.begin());
  Name = Name.substr(Piece.size() + 1);
  return Piece;
}

SmallVector<StringRef, 8> meshc::splitName(StringRef Name) {
  SmallVector<StringRef, 8> Pieces;
  while (!Name.empty())
    Pieces.push_back(takePiece(Name));
  return Pieces;
}

bool meshc::mentions(StringRef Name, WordList List) {
  while (!Name.empty())
    if (List.contains(takePiece(Name)))
      return true;
  return false;
}
