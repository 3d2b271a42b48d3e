//===- YamlScalar.cpp - What a YAML scalar means --------------------------===//

#include "Syntax/YamlScalar.h"

#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace meshc;

/// Consumes blanks and line breaks. One break reads as a space, and each
/// further one as itself.
static std::string foldBlanks(StringRef &Text) {
  StringRef Blanks = Text.take_while(llvm::isSpace);
  Text = Text.drop_front(Blanks.size());
  size_t Breaks = Blanks.count('\n');
  return Breaks == 0   ? Blanks.str()
         : Breaks == 1 ? " "
                       : std::string(Breaks - 1, '\n');
}

/// Consumes what follows a backslash.
static bool appendEscape(StringRef &Text, std::string &Result) {
  static constexpr std::pair<char, unsigned> Named[] = {
      {'0', 0},    {'a', 7},      {'b', 8},     {'t', 9},     {'\t', 9},
      {'n', 10},   {'v', 11},     {'f', 12},    {'r', 13},    {'e', 27},
      {' ', ' '},  {'"', '"'},    {'/', '/'},   {'\\', '\\'}, {'N', 0x85},
      {'_', 0xA0}, {'L', 0x2028}, {'P', 0x2029}};
  if (Text.empty())
    return false;
  char Letter = Text.front();
  if (Letter == '\n' || Letter == '\r') {
    std::string Folded = foldBlanks(Text);
    Result.append(StringRef(Folded).count('\n'), '\n');
    return true;
  }

  size_t Digits = Letter == 'x' ? 2 : Letter == 'u' ? 4 : Letter == 'U' ? 8 : 0;
  const auto *Found =
      llvm::find_if(Named, [&](auto Pair) { return Pair.first == Letter; });
  unsigned Point = 0;
  if (Found != std::end(Named))
    Point = Found->second;
  else if (Digits == 0 || Text.size() <= Digits ||
           Text.substr(1, Digits).getAsInteger(16, Point))
    return false;
  Text = Text.drop_front(1 + Digits);

  char Bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
  char *End = Bytes;
  if (!llvm::ConvertCodePointToUTF8(Point, End))
    llvm::ConvertCodePointToUTF8(U'\uFFFD', End);
  Result.append(Bytes, End);
  return true;
}

// ScalarNode::getValue does this only from LLVM 18 on.
std::optional<std::string> meshc::decodeFlowScalar(StringRef Written) {
  char Quote = Written.front();
  StringRef Text = Quote == '"' || Quote == '\''
                       ? Written.slice(1, Written.size() - 1)
                       : Written;
  // Most scalars stand for themselves.
  if (!Text.contains('\n') && !Text.contains('\\') && !Text.contains('\''))
    return Text.str();
  std::string Result;
  while (!Text.empty()) {
    if (llvm::isSpace(Text.front())) {
      Result += foldBlanks(Text);
    } else if (Quote == '"' && Text.consume_front("\\")) {
      if (!appendEscape(Text, Result))
        return std::nullopt;
    } else {
      Result += Text.front();
      Text = Text.substr(Quote == '\'' && Text.front() == '\'' ? 2 : 1);
    }
  }
  return Result;
}

// BlockScalarNode::getValue misreads a nested `|2`, and indented lines under
// `>`.
std::optional<BlockScalar> meshc::decodeBlockScalar(StringRef Text,
                                                    int ParentIndent) {
  auto [Header, Body] = Text.split('\n');
  StringRef Flags = Header.drop_front().take_until(llvm::isSpace);
  StringRef Comment = Header.drop_front(1 + Flags.size()).trim(" \r");
  StringRef Digit = Flags.trim("+-");
  size_t Indent = 0;
  if (Flags.size() > Digit.size() + 1 || Digit.size() > 1 ||
      (!Digit.empty() && (Digit.getAsInteger(10, Indent) || Indent == 0)) ||
      (!Comment.empty() && !Comment.starts_with("#")))
    return std::nullopt;

  size_t MinIndent = std::max(ParentIndent + 1, 1);
  if (Indent != 0)
    Indent += MinIndent - 1;
  else
    for (StringRef Line : llvm::split(Body, '\n')) {
      Indent =
          std::max({Indent, MinIndent, Line.size() - Line.ltrim(' ').size()});
      if (!Line.trim(" \r").empty())
        break;
    }

  std::string Contents;
  size_t Breaks = 0;
  bool CanFold = false;
  while (!Body.empty()) {
    auto [Line, Later] = Body.split('\n');
    bool EndsInBreak = Line.size() < Body.size();
    Line.consume_back("\r");
    if (!Line.take_front(Indent).ltrim(' ').empty())
      break;
    Body = Later;
    Line = Line.substr(Indent);
    if (!Line.empty()) {
      bool Folds = Header.front() == '>' && !llvm::isSpace(Line.front());
      if (CanFold && Folds)
        Contents += Breaks == 1 ? " " : std::string(Breaks - 1, '\n');
      else
        Contents.append(Breaks, '\n');
      Contents += Line;
      CanFold = Folds;
      Breaks = 0;
    }
    Breaks += EndsInBreak;
  }

  if (Flags.contains('+'))
    Contents.append(Breaks, '\n');
  else if (!Flags.contains('-') && !Contents.empty() && Breaks > 0)
    Contents += '\n';
  return BlockScalar{Contents, Text.size() - Body.size()};
}

std::string meshc::blankIndentedBlocks(StringRef Text) {
  std::string Result = Text.str();
  for (StringRef Line : llvm::split(Text, '\n')) {
    if (!Line.contains('|') && !Line.contains('>'))
      continue;
    StringRef Code = Line.split(" #").first.rtrim();
    StringRef Header = Code.substr(Code.rfind(' ') + 1);
    StringRef Owner = Code.drop_back(Header.size()).rtrim();
    if (Header.size() < 2 || !StringRef("|>").contains(Header.front()) ||
        !llvm::any_of(Header, llvm::isDigit) ||
        !(Owner.ends_with(":") || Owner.ends_with("-")))
      continue;
    // The column of the key, or of the last dash if there is no key.
    size_t Indent = std::min(Owner.find_first_not_of(" -"), Owner.size() - 1);
    size_t Start = Header.data() - Text.data();
    std::optional<BlockScalar> Block =
        decodeBlockScalar(Text.substr(Start), static_cast<int>(Indent));
    for (size_t I = Start + 1; Block && I < Start + Block->Length; ++I)
      if (!llvm::isSpace(Text[I]))
        Result[I] = ' ';
  }
  return Result;
}

static std::string withoutUnderscores(StringRef Text) {
  std::string Result = Text.str();
  std::erase(Result, '_');
  return Result;
}

static std::optional<uint64_t> parseDigits(StringRef Text, unsigned Radix) {
  if (Text.empty())
    return std::nullopt;
  uint64_t Number = 0;
  for (char C : withoutUnderscores(Text)) {
    if (llvm::hexDigitValue(C) >= Radix)
      return std::nullopt;
    Number = llvm::SaturatingMultiplyAdd<uint64_t>(Number, Radix,
                                                   llvm::hexDigitValue(C));
  }
  return Number;
}

/// Reads "90" or its base-60 spelling, "1:30".
static std::optional<uint64_t> parseSexagesimal(StringRef Text) {
  std::optional<uint64_t> Number;
  for (StringRef Part : llvm::split(Text, ':')) {
    std::optional<uint64_t> Digit = parseDigits(Part, 10);
    if (!Digit ||
        (Number && (Part.size() > 2 || Part.contains('_') || *Digit >= 60)))
      return std::nullopt;
    Number =
        llvm::SaturatingMultiplyAdd<uint64_t>(Number.value_or(0), 60, *Digit);
  }
  return Number;
}

static std::optional<uint64_t> parseInteger(StringRef Text) {
  if (Text.consume_front("0x"))
    return parseDigits(Text, 16);
  if (Text.consume_front("0b"))
    return parseDigits(Text, 2);
  if (Text.starts_with("0"))
    return parseDigits(Text, 8);
  return llvm::isDigit(Text.front()) ? parseSexagesimal(Text) : std::nullopt;
}

/// A float needs a dot, and its exponent a sign.
static std::optional<double> parseFloat(StringRef Text, bool HasSign) {
  if (isOneOf(Text, ".inf .Inf .INF"))
    return INFINITY;
  if (!HasSign && isOneOf(Text, ".nan .NaN .NAN"))
    return NAN;

  auto [Whole, Fraction] = Text.split('.');
  StringRef Exponent = Fraction.ltrim("0123456789_");
  StringRef First = Whole.empty() && !HasSign ? Fraction : Whole;
  if (!Text.contains('.') || First.empty() || !llvm::isDigit(First.front()))
    return std::nullopt;
  if (!Exponent.empty() &&
      (Exponent.size() < 3 || llvm::toLower(Exponent[0]) != 'e' ||
       !StringRef("+-").contains(Exponent[1]) || Exponent.contains('_') ||
       Whole.contains(':')))
    return std::nullopt;

  std::optional<uint64_t> Units = Whole.empty() ? 0 : parseSexagesimal(Whole);
  double Number = 0;
  if (!Units ||
      !llvm::to_float(formatted("{}.{}", *Units, withoutUnderscores(Fraction)),
                      Number))
    return std::nullopt;
  return Number;
}

void meshc::resolvePlainScalar(Node &Scalar) {
  StringRef Text = Scalar.Text;
  if (Text.empty() || isOneOf(Text, "~ null Null NULL")) {
    Scalar.Type = Node::Null;
    return;
  }
  bool IsTrue = isOneOf(Text, "true True TRUE yes Yes YES on On ON");
  if (IsTrue || isOneOf(Text, "false False FALSE no No NO off Off OFF")) {
    Scalar.Type = Node::Bool;
    Scalar.Whole = IsTrue;
    return;
  }

  int Sign = Text.front() == '-' ? -1 : 1;
  bool HasSign = Text.consume_front("-") || Text.consume_front("+");
  if (Text.empty() || !(llvm::isDigit(Text.front()) || Text.front() == '.'))
    return;
  if (std::optional<uint64_t> Integer = parseInteger(Text)) {
    Scalar.setInteger(
        Sign * static_cast<int64_t>(std::min<uint64_t>(*Integer, INT64_MAX)));
  } else if (std::optional<double> Float = parseFloat(Text, HasSign)) {
    Scalar.Type = Node::Float;
    Scalar.Real = Sign * *Float;
  }
}
