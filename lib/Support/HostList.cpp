//===- HostList.cpp - Slurm host lists ------------------------------------===//

#include "Support/HostList.h"

#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace meshc;

constexpr size_t MaxPatternBrackets = 8;

std::string HostList::Run::number(int64_t Index) const {
  return Width == 0 ? "" : zeroPadded(First + Index, Width);
}

std::string HostList::Run::name(int64_t Index) const {
  return Prefix + number(Index) + Suffix;
}

/// Splits at the commas and blanks that are outside brackets.
static SmallVector<StringRef> splitPatterns(StringRef Text) {
  SmallVector<StringRef> Patterns;
  bool InBrackets = false;
  size_t Start = 0;
  for (size_t I = 0; I <= Text.size(); ++I) {
    if (I < Text.size() && (Text[I] == '[' || Text[I] == ']'))
      InBrackets = Text[I] == '[';
    if (I < Text.size() &&
        (InBrackets || (Text[I] != ',' && !llvm::isSpace(Text[I]))))
      continue;
    if (I > Start)
      Patterns.push_back(Text.slice(Start, I));
    Start = I + 1;
  }
  return Patterns;
}

static bool isNamePart(StringRef Text) {
  return llvm::all_of(Text, [](char C) {
    return llvm::isAlnum(C) || StringRef("-_.").contains(C);
  });
}

llvm::Error HostList::append(const std::string &Prefix, StringRef Pattern) {
  auto Add = [&](Run New) -> llvm::Error {
    Size += New.Count;
    if (Size > MaxHosts)
      return failure(formatted("it names more than {} hosts", MaxHosts));
    Runs.push_back(std::move(New));
    return llvm::Error::success();
  };

  auto [Stem, Rest] = Pattern.split('[');
  auto [Ranges, Tail] = Rest.split(']');
  std::string Head = Prefix + Stem.str();
  if (!isNamePart(Stem) || !isNamePart(Tail.split('[').first) ||
      StringRef(Head).starts_with("-"))
    return failure(formatted("'{}{}' is not a host name", Prefix, Pattern));
  if (!Pattern.contains('['))
    return Add({Head});
  if (!Rest.contains(']'))
    return failure("a '[' is never closed");

  for (StringRef Range : llvm::split(Ranges, ',')) {
    StringRef Low = Range.split('-').first;
    StringRef High = Range.contains('-') ? Range.split('-').second : Low;
    uint32_t First = 0, Last = 0;
    if (Low.getAsInteger(10, First) || High.getAsInteger(10, Last) ||
        First > Last)
      return failure(formatted("'[{}]' is not a range such as [1-8]", Range));

    Run New{Head, First, int64_t(Last) - First + 1, Low.size(), Tail.str()};
    if (!Tail.contains('[')) {
      if (llvm::Error Failure = Add(std::move(New)))
        return Failure;
      continue;
    }
    for (int64_t I = 0; I < New.Count; ++I)
      if (llvm::Error Failure = append(Head + New.number(I), Tail))
        return Failure;
  }
  return llvm::Error::success();
}

std::optional<std::string> HostList::findRepeat() const {
  // Rising ranges of one pattern, the usual case, cannot meet.
  auto MayMeet = [](const Run &Earlier, const Run &Later) {
    return Earlier.Prefix != Later.Prefix || Earlier.Suffix != Later.Suffix ||
           Earlier.First + Earlier.Count > Later.First;
  };
  if (std::adjacent_find(Runs.begin(), Runs.end(), MayMeet) == Runs.end())
    return std::nullopt;

  llvm::StringSet<> Seen;
  for (const Run &R : Runs)
    for (int64_t I = 0; I < R.Count; ++I)
      if (!Seen.insert(R.name(I)).second)
        return R.name(I);
  return std::nullopt;
}

Expected<HostList> HostList::parse(StringRef Text) {
  HostList Hosts;
  for (StringRef Pattern : splitPatterns(Text)) {
    if (Pattern.count('[') > MaxPatternBrackets)
      return failure(
          formatted("a name has more than {} ranges", MaxPatternBrackets));
    if (llvm::Error Failure = Hosts.append("", Pattern))
      return Failure;
  }
  if (Hosts.Runs.empty())
    return failure("it names no host");
  if (std::optional<std::string> Repeat = Hosts.findRepeat())
    return failure(formatted("it names {} twice", *Repeat));
  return Hosts;
}

int64_t HostList::size() const { return Size; }

std::string HostList::operator[](int64_t Index) const {
  assert(Index >= 0 && Index < Size && "no such host");
  const Run *R = Runs.data();
  for (; Index >= R->Count; ++R)
    Index -= R->Count;
  return R->name(Index);
}

HostList HostList::takeFront(int64_t Count) const {
  HostList Front;
  for (Run R : Runs) {
    R.Count = std::min(R.Count, Count - Front.Size);
    if (R.Count == 0)
      break;
    Front.Size += R.Count;
    Front.Runs.push_back(std::move(R));
  }
  return Front;
}

std::string HostList::str() const {
  std::vector<std::string> Patterns;
  for (const Run &R : Runs)
    Patterns.push_back(R.Count == 1
                           ? R.name(0)
                           : formatted("{}[{}-{}]{}", R.Prefix, R.number(0),
                                       R.number(R.Count - 1), R.Suffix));
  return joined(Patterns, ",");
}
