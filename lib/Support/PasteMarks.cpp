//===- PasteMarks.cpp - What a web page leaves in copied text -------------===//

#include "Support/PasteMarks.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

namespace {
struct Lookalike {
  StringLiteral Bytes;
  PasteMark::Kind What;
  StringLiteral Name;
  StringLiteral Plain;
};
} // namespace

static constexpr Lookalike Lookalikes[] = {
    {"\u00A0", PasteMark::Space, "a no-break space", " "},
    {"\u202F", PasteMark::Space, "a narrow no-break space", " "},
    {"\u3000", PasteMark::Space, "a full-width space", " "},
    {"\u200B", PasteMark::Space, "a zero-width space", ""},
    {"\u2013", PasteMark::Dash, "an en dash", "--"},
    {"\u2014", PasteMark::Dash, "an em dash", "--"},
    {"\u2011", PasteMark::Dash, "a no-break hyphen", "-"},
    {"\u2212", PasteMark::Dash, "a minus sign", "-"},
    {"\u2018", PasteMark::Quote, "a curly quote", "'"},
    {"\u2019", PasteMark::Quote, "a curly quote", "'"},
    {"\u201C", PasteMark::Quote, "a curly quote", "\""},
    {"\u201D", PasteMark::Quote, "a curly quote", "\""}};

static const Lookalike *lookalikeAt(StringRef Text) {
  if (!llvm::isASCII(Text.front()))
    for (const Lookalike &Next : Lookalikes)
      if (Text.starts_with(Next.Bytes))
        return &Next;
  return nullptr;
}

std::optional<PasteMark> meshc::pasteMarkAt(StringRef Text) {
  const Lookalike *Found = Text.empty() ? nullptr : lookalikeAt(Text);
  if (!Found)
    return std::nullopt;
  return PasteMark{Found->What, {}, Found->Name, Found->Plain};
}

/// A fence further in may be part of a here-document or of a prompt, so only
/// one at either end of \p Text counts.
static bool isFence(StringRef Line, StringRef Text) {
  return Line.starts_with("```") &&
         llvm::all_of(Line.ltrim('`').rtrim(), llvm::isAlnum) &&
         (Line.begin() == Text.ltrim().begin() ||
          Line.rtrim().end() == Text.rtrim().end());
}

/// Whether a comment starts at \p Offset. A scheduler's directive is none.
static bool startsComment(StringRef Line, size_t Offset) {
  StringRef Rest = Line.substr(Offset);
  if (Offset == 0 && Rest.starts_with("#"))
    return !isOneOf(Rest.drop_front().take_while(llvm::isAlpha),
                    "SBATCH PBS BSUB");
  return (Rest.starts_with("#") || Rest.starts_with("// ")) &&
         (Offset == 0 || llvm::isSpace(Line[Offset - 1]));
}

std::vector<PasteMark> meshc::findPasteMarks(Location Part) {
  StringRef Text = Part.File->text();
  std::vector<PasteMark> Marks;
  for (StringRef Line : llvm::split(Part.text(), '\n')) {
    size_t Begin = Line.begin() - Text.begin();
    if (isFence(Line, Text))
      Marks.push_back({PasteMark::Fence,
                       {Part.File, Begin, Begin + Line.rtrim().size()},
                       "a Markdown fence"});
    if (llvm::isASCII(Line))
      continue;
    for (size_t At = 0; At < Line.size() && !startsComment(Line, At); ++At) {
      if (Line[At] == '\\' && Line.substr(At + 1).starts_with("\""))
        ++At;
      else if (Line[At] == '"' || Line[At] == '\'')
        At = std::min(Line.find(Line[At], At + 1), Line.size());
      else if (const Lookalike *Found = lookalikeAt(Line.substr(At)))
        Marks.push_back(
            {Found->What,
             {Part.File, Begin + At, Begin + At + Found->Bytes.size()},
             Found->Name,
             Found->Plain});
    }
  }
  return Marks;
}

std::optional<PasteMark> meshc::findPasteMarkNear(Location Loc) {
  StringRef Line = Loc.File->lineAt(Loc.Begin);
  size_t Begin = Line.begin() - Loc.File->text().begin();
  std::vector<PasteMark> Marks =
      findPasteMarks({Loc.File, Begin, Begin + Line.size()});
  return Marks.empty() ? std::nullopt : std::optional(Marks.front());
}

llvm::Error meshc::refusePasteMarks(StringRef Text) {
  SourceFile File("", Text);
  std::vector<PasteMark> Marks = findPasteMarks({&File, 0, File.text().size()});
  if (Marks.empty())
    return llvm::Error::success();
  return failure(formatted("line {} has {}, as copied from a web page",
                           Marks[0].Loc.position().Line, Marks[0].Name));
}

std::string meshc::withoutPasteMarks(StringRef Text) {
  std::string Plain;
  while (!Text.empty()) {
    const Lookalike *Found = lookalikeAt(Text);
    Plain += Found ? StringRef(Found->Plain) : Text.take_front();
    Text = Text.drop_front(Found ? Found->Bytes.size() : 1);
  }
  return Plain;
}

Diagnostic meshc::explainPasteMark(const PasteMark &Mark, Severity Level,
                                   StringRef Effect) {
  Diagnostic D{Rule::Syntax, Level, Mark.Loc,
               formatted("this is {}, as copied from a web page; {}", Mark.Name,
                         Effect)};
  D.Help = Mark.Plain.empty() ? "remove it"
           : Mark.What == PasteMark::Space
               ? "type a plain space instead"
               : formatted("type {} instead", Mark.Plain);
  return D;
}
