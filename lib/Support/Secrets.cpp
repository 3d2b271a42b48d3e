//===- Secrets.cpp - Tokens, keys and passwords in text -------------------===//

#include "Support/Secrets.h"

#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

/// Whether a name whose words are \p Pieces ends in the name of a credential.
static bool endsInSecret(ArrayRef<StringRef> Pieces, bool IsUpperCase) {
  // A tokenizer has tokens too, and a data set has keys.
  constexpr StringLiteral OfData =
      "audio bos cls data end eod eos eot first image input json label last "
      "mask max metric next output pad per placeholder prompt sep sort special "
      "start stop text unk video";
  if (Pieces.size() > 1 && isOneOf(Pieces.end()[-2], OfData))
    return false;
  if (IsUpperCase &&
      (isOneOf(Pieces.back(), "key pass pat") ||
       (Pieces.size() > 1 && isOneOf(Pieces.back(), "auth pwd"))))
    return true;
  std::string Whole = joined(Pieces, "");
  return llvm::any_of(
      words("token password passwd passphrase secret apikey accesskey "
            "accountkey authkey licensekey privatekey secretkey wandbkey "
            "webhook webhookurl"),
      [&](StringRef End) { return StringRef(Whole).ends_with(End); });
}

bool meshc::namesASecret(StringRef Name) {
  std::string Lower = Name.rtrim("0123456789_").lower();
  SmallVector<StringRef> Pieces;
  llvm::SplitString(Lower, Pieces, "_-.");
  if (Pieces.empty())
    return false;
  if (endsInSecret(Pieces, Name.upper() == Name))
    return true;
  // A last word may say which one it is, as in HF_TOKEN_WRITE, unless it says
  // where it is kept. Most tokens that no service issues are those of text.
  ArrayRef<StringRef> Stem = ArrayRef(Pieces).drop_back();
  return !Stem.empty() &&
         !isOneOf(Pieces.back(), "dir env file id name path") &&
         endsInSecret(Stem, /*IsUpperCase=*/false) &&
         (!Stem.back().ends_with("token") ||
          llvm::any_of(Stem, [](StringRef Piece) {
            return isOneOf(Piece, "access api auth gh github gitlab hf hub "
                                  "huggingface ngc slack wandb");
          }));
}

static bool isInSettingName(char C) {
  return llvm::isAlnum(C) || C == '_' || C == '-' || C == '.';
}

/// The word that starts \p Text, inside its quotes, if it is written out.
static StringRef literalAt(StringRef Text) {
  StringRef Inside = Text.ltrim("\\\"'");
  StringRef Quote = Text.drop_back(Inside.size());
  StringRef Value = Inside.take_front(
      Quote.empty() ? Inside.find_first_of(" \t\r\n,;)]}\"'\\")
                    : std::min(Inside.find(Quote), Inside.find('\n')));
  if (Inside.starts_with("${"))
    Value = Inside.split('}').first.split(":-").second.trim("\"'");
  bool IsReference = Value.find_first_of("$`<-") == 0 && Quote != "'";
  return IsReference || isOneOf(Value.lower(), "true false null none 0 1")
             ? ""
             : Value;
}

/// What \p Rest gives to the setting \p Name, which stands right before it.
static StringRef valueAfterName(StringRef Name, StringRef Rest) {
  // Most words are prose, with another word after them.
  if (!Name.starts_with("-") && Rest.size() > 1 && Rest[0] == ' ' &&
      llvm::isAlnum(Rest[1]))
    return "";
  Rest = Rest.ltrim("\\\"']");
  StringRef Next = Rest.ltrim(" \t");
  if (Rest.consume_front(":-") || Rest.consume_front(":=") ||
      (Rest.consume_front("=") && !Rest.starts_with("=")))
    return literalAt(Rest);
  // What follows in `${TOKEN:?...}` is a message.
  if (Rest.starts_with(":?"))
    return "";
  if (Name.starts_with("-"))
    return literalAt(Rest.ltrim(" \t,\\\n"));
  return Next.consume_front("= ") || Next.consume_front(":")
             ? literalAt(Next.ltrim(" \t"))
             : "";
}

/// Whether \p Word has the form in which some service issues its tokens.
static bool looksIssued(StringRef Word) {
  constexpr size_t MinLength = 16;
  if (Word.size() < MinLength)
    return false;
  SmallVector<StringRef> Pieces;
  llvm::SplitString(Word, Pieces, "_-");
  return !Pieces.empty() &&
         (isOneOf(Pieces[0], "hf sk ghp gho github glpat nvapi") ||
          Word.starts_with("AKIA")) &&
         llvm::any_of(Pieces, [](StringRef Piece) {
           return Piece.size() >= MinLength && !Piece.contains('.') &&
                  Piece.lower() != Piece;
         });
}

/// \p Address is what follows `://`.
static StringRef passwordInUrl(StringRef Address) {
  StringRef Host = Address.take_front(Address.find_first_of("/ \t\n"));
  return Host.contains('@')
             ? literalAt(Host.rsplit('@').first.split(':').second)
             : "";
}

std::vector<Secret> meshc::findSecrets(StringRef Text) {
  std::vector<Secret> Found;
  StringRef Previous;
  for (StringRef Rest = Text;
       !(Rest = Rest.drop_until(isInSettingName)).empty();) {
    StringRef Word = Rest.take_while(isInSettingName);
    Rest = Rest.substr(Word.size());
    Secret Next;
    if (StringRef Given = valueAfterName(Word, Rest);
        !Given.empty() && namesASecret(Word))
      Next = {Word, Given};
    else if (Word == "Bearer" || (Word == "login" && Previous == "wandb"))
      Next.Value = literalAt(Rest.ltrim(' '));
    else if (looksIssued(Word))
      Next.Value = Word;
    else if (Rest.starts_with("://"))
      Next.Value = passwordInUrl(Rest.substr(3));
    Previous = Word;
    if (Next.Value.empty())
      continue;
    Found.push_back(Next);
    Rest = Text.substr(Next.Value.end() - Text.begin());
  }
  return Found;
}

std::string meshc::redacted(StringRef Text, ArrayRef<Secret> Known) {
  // A shorter value would turn up in messages by chance.
  constexpr size_t MinLength = 4;
  std::string Result = Text.str();
  auto Hide = [&](size_t At, size_t Size) {
    Result.replace(At, Size, Size, '*');
  };
  for (auto [_, Value] : findSecrets(Text))
    Hide(Value.begin() - Text.begin(), Value.size());
  for (auto [_, Value] : Known)
    for (size_t At = Text.find(Value);
         Value.size() >= MinLength && At != StringRef::npos;
         At = Text.find(Value, At + 1))
      Hide(At, Value.size());
  return Result;
}

std::string meshc::redactedSetting(StringRef Name, StringRef Value) {
  return namesASecret(Name) ? "(hidden)" : redacted(Value);
}
