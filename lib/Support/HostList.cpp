//===- HostList.cpp - Slurm host lists ------------------------------------===//

#include "Support/HostList.h"

#include "Support/Arithmetic.h"
#include "Support/PasteMarks.h"
#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace meshc;

constexpr size_t MaxPatternBrackets = 8;
/// The longest name that DNS allows.
constexpr size_t MaxNameLength = 255;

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

llvm::Error HostList::append(const std::string &Prefix, StringRef Pattern,
                             int64_t Slots) {
  auto Add = [&](Run New) -> llvm::Error {
    Size += New.Count;
    New.Slots = Slots;
    if (Size > MaxHosts)
      return failure(formatted("it names more than {} hosts", MaxHosts));
    if (New.Prefix.size() + New.Width + New.Suffix.size() > MaxNameLength)
      return failure(
          formatted("a name has more than {} characters", MaxNameLength));
    Runs.push_back(std::move(New));
    return llvm::Error::success();
  };

  auto [Stem, Rest] = Pattern.split('[');
  auto [Ranges, Tail] = Rest.split(']');
  std::string Head = Prefix + Stem.str();
  if (!isNamePart(Stem) || !isNamePart(Tail.split('[').first) ||
      StringRef(Head).starts_with("-"))
    return failure(formatted("'{}{}' is not a host name", Prefix, Pattern));
  if (Head.empty() && Pattern.empty())
    return failure("a number of slots must follow a host name, as in gpu1:8");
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
      if (llvm::Error Failure = append(Head + New.number(I), Tail, Slots))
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

/// Checks the whole list, and gives one slot to a host that alone has none.
Expected<HostList> HostList::finish() && {
  if (Runs.empty())
    return failure("it names no host");
  if (std::optional<std::string> Repeat = findRepeat())
    return failure(formatted("it names {} twice", *Repeat));
  if (totalSlots() > 0)
    for (Run &R : Runs)
      R.Slots = std::max<int64_t>(R.Slots, 1);
  return std::move(*this);
}

/// The slots that \p Digits give a host, or 0 if there are no digits.
static Expected<int64_t> parseSlots(StringRef Digits) {
  int64_t Slots = 0;
  if (!Digits.empty() &&
      (Digits.getAsInteger(10, Slots) || Slots < 1 || Slots > MaxDomainSize))
    return failure(formatted("'{}' is not a number of slots from 1 to {}",
                             Digits, MaxDomainSize));
  return Slots;
}

Expected<HostList> HostList::parse(StringRef Text) {
  HostList Hosts;
  for (StringRef Entry : splitPatterns(Text)) {
    size_t Colon = Entry.find(':', Entry.rfind(']') + 1);
    StringRef Pattern = Entry.take_front(Colon);
    Expected<int64_t> Slots = parseSlots(Entry.substr(Colon).substr(1));
    if (!Slots)
      return Slots.takeError();
    if (Pattern.count('[') > MaxPatternBrackets)
      return failure(
          formatted("a name has more than {} ranges", MaxPatternBrackets));
    if (llvm::Error Failure = Hosts.append("", Pattern, *Slots))
      return Failure;
  }
  return std::move(Hosts).finish();
}

static Expected<HostList::Host> parseLine(StringRef Line) {
  auto [Entry, Settings] = llvm::getToken(Line);
  StringRef Name = Entry.take_front(Entry.find_first_of(":*"));
  StringRef Digits = Entry.substr(Name.size() + 1);
  if (Digits.contains(':'))
    return failure(formatted("'{}' is not a host name with its slots; name a "
                             "host instead of giving its IPv6 address",
                             Entry));
  if (Name.empty() || Name.size() > MaxNameLength || !isNamePart(Name) ||
      Name.starts_with("-"))
    return failure(formatted("'{}' is not a host name", Entry));
  while (!Settings.trim().empty()) {
    auto [Key, Rest] = Settings.split('=');
    if (!Settings.contains('=') || !isNamePart(Key.trim()))
      return failure(formatted("'{}' is not a setting such as slots=8; write "
                               "one host on each line",
                               llvm::getToken(Settings).first));
    StringRef Given;
    std::tie(Given, Settings) = llvm::getToken(Rest);
    // Open MPI takes the most slots for the slots, if it has nothing else.
    if (isOneOf(Key.trim(), "slots count cpu") ||
        (Digits.empty() && underscored(Key.trim()) == "max_slots"))
      Digits = Given;
  }
  Expected<int64_t> Slots = parseSlots(Digits);
  if (!Slots)
    return Slots.takeError();
  return HostList::Host{Name.str(), *Slots};
}

Expected<HostList> HostList::parseFile(StringRef Text) {
  if (llvm::Error Pasted = refusePasteMarks(Text))
    return Pasted;
  std::vector<Host> Hosts;
  size_t Number = 0;
  for (StringRef Line : llvm::split(Text, '\n')) {
    ++Number;
    Line = Line.split('#').first.trim();
    if (Line.empty())
      continue;
    Expected<Host> Next = parseLine(Line);
    if (!Next)
      return failure(
          formatted("line {}: {}", Number, toString(Next.takeError())));
    if (Hosts.empty() || Hosts.back().Name != Next->Name) {
      Hosts.push_back(std::move(*Next));
      continue;
    }
    int64_t &Slots = Hosts.back().Slots;
    Slots = std::max<int64_t>(Slots, 1) + std::max<int64_t>(Next->Slots, 1);
    if (Slots > MaxDomainSize)
      return failure(formatted("line {}: {} has more than {} slots", Number,
                               Next->Name, MaxDomainSize));
  }
  return of(Hosts).finish();
}

HostList HostList::of(ArrayRef<Host> Hosts) {
  HostList List;
  List.Size = static_cast<int64_t>(Hosts.size());
  for (const auto &[Name, Slots] : Hosts) {
    Run *Last = List.Runs.empty() ? nullptr : &List.Runs.back();
    if (Last && Last->Width > 0 && Last->Slots == Slots &&
        Last->name(Last->Count) == Name) {
      ++Last->Count;
      continue;
    }
    StringRef Prefix = StringRef(Name).rtrim("0123456789");
    StringRef Digits = StringRef(Name).substr(Prefix.size());
    uint32_t First = 0;
    List.Runs.push_back(
        Digits.getAsInteger(10, First)
            ? Run{.Prefix = Name, .Slots = Slots}
            : Run{Prefix.str(), First, 1, Digits.size(), "", Slots});
  }
  return List;
}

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

HostList HostList::takeSlots(int64_t Count) const {
  std::vector<Host> Used;
  for (Host Next : expand()) {
    Next.Slots = std::min(Next.Slots, Count);
    Count -= Next.Slots;
    if (Next.Slots > 0)
      Used.push_back(std::move(Next));
  }
  return of(Used);
}

HostList HostList::withoutSlots() const {
  HostList Bare = *this;
  for (Run &R : Bare.Runs)
    R.Slots = 0;
  return Bare;
}

std::vector<HostList::Host> HostList::expand() const {
  std::vector<Host> Hosts;
  for (const Run &R : Runs)
    for (int64_t I = 0; I < R.Count; ++I)
      Hosts.push_back({R.name(I), R.Slots});
  return Hosts;
}

int64_t HostList::totalSlots() const {
  int64_t Total = 0;
  for (const Run &R : Runs)
    Total += R.Count * R.Slots;
  return Total;
}

std::optional<int64_t> HostList::equalSlots() const {
  auto Slots = llvm::map_range(Runs, [](const Run &R) { return R.Slots; });
  if (totalSlots() == 0 || !llvm::all_equal(Slots))
    return std::nullopt;
  return Runs.front().Slots;
}

std::string HostList::str() const {
  std::vector<std::string> Patterns;
  for (const Run &R : Runs)
    Patterns.push_back((R.Count == 1
                            ? R.name(0)
                            : formatted("{}[{}-{}]{}", R.Prefix, R.number(0),
                                        R.number(R.Count - 1), R.Suffix)) +
                       (R.Slots == 0 ? "" : formatted(":{}", R.Slots)));
  return joined(Patterns, ",");
}

std::vector<std::string> HostList::bashWords() const {
  std::vector<std::string> Words;
  for (const Run &R : Runs) {
    std::string First = R.number(0), Last = R.number(R.Count - 1);
    // bash would pad {08..100} to three digits.
    bool PadsAlike = First.size() == Last.size() || First == toText(R.First);
    if (R.Count > 2 && PadsAlike)
      Words.push_back(
          formatted("{}{{{}..{}}}{}", R.Prefix, First, Last, R.Suffix));
    else
      for (int64_t I = 0; I < R.Count; ++I)
        Words.push_back(R.name(I));
  }
  return Words;
}
