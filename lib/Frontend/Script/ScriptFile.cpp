//===- ScriptFile.cpp - What a script is, before it is evaluated ----------===//

#include "Frontend/Script/ScriptFile.h"

#include "Frontend/Script/Unwrap.h"
#include "Support/Paths.h"

#include "Launch/Manifests/Manifest.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;

bool meshc::isShellScript(const SourceFile &File) {
  StringRef First = File.lineAt(0);
  return hasScriptExtension(File.path()) ||
         (First.starts_with("#!") &&
          (First.contains("bash") || First.contains("/sh") ||
           First.ends_with(" sh")));
}

bool meshc::holdsCommands(const SourceFile &File) {
  return isShellScript(File) || mayBeManifest(File);
}

bool meshc::mayLaunch(const SourceFile &File) {
  StringRef Text = File.text();
  for (StringRef Mark : launchSignatures())
    for (size_t At = Text.find(Mark); At != StringRef::npos;
         At = Text.find(Mark, Text.find('\n', At)))
      if (StringRef Line = File.lineAt(At).ltrim();
          !Line.starts_with("#") && !Line.starts_with("pip install "))
        return true;
  return false;
}

/// Whether \p Word, which follows \p Before, is a training program or its flag.
static bool showsTraining(StringRef Before, StringRef Word) {
  if (Word.starts_with("--"))
    return isOneOf(hyphenated(Word.drop_front(2).split('=').first),
                   "lr learning-rate epochs num-epochs max-epochs do-train "
                   "num-train-epochs per-device-train-batch-size");
  bool IsRun = Before.contains("python") || isOneOf(Before, "-m -u bash sh");
  return IsRun &&
         llvm::any_of(words("train finetun fine_tun sft"), [&](StringRef Mark) {
           return Word.substr(Word.rfind('/') + 1).contains(Mark);
         });
}

bool meshc::mayTrain(const SourceFile &File) {
  for (StringRef Line : llvm::split(File.text(), '\n')) {
    SmallVector<StringRef> Words;
    llvm::SplitString(Line, Words);
    for (size_t I = 0; I < Words.size() && !Words[I].starts_with("#"); ++I)
      if (showsTraining(I > 0 ? Words[I - 1] : "", Words[I]))
        return true;
  }
  return false;
}

StringRef meshc::foreignShell(const SourceFile &File) {
  StringRef First = File.lineAt(0).rtrim();
  for (StringRef Name : words("zsh tcsh csh fish"))
    if (First.starts_with("#!") && First.contains(Name))
      return Name;
  return "";
}

std::optional<Diagnostic> meshc::judgeSavedForm(const SourceFile &File) {
  using Encoding = SourceFile::Encoding;
  StringRef Text = File.text();
  auto At = [&](size_t Offset, Severity Level, StringRef Message) {
    return Diagnostic{
        Rule::Syntax,  Level, {&File, Offset, Offset + 1},
        Message.str(), {},    "save it as plain UTF-8, with Unix line endings"};
  };
  if (File.encoding() == Encoding::Utf16)
    return At(0, Severity::Error,
              "the script is saved as UTF-16, which bash cannot read");
  if (File.encoding() == Encoding::ReturnsAlone)
    return At(Text.find('\n'), Severity::Error,
              "the lines end in a carriage return alone, so bash reads the "
              "whole script as one line");
  bool IsSlurms = Text.contains("\n#SBATCH"),
       IsBatch = IsSlurms || Text.contains("\n#PBS");
  for (StringRef Line : llvm::split(Text, '\n')) {
    // sbatch and qsub refuse even a comment that ends so.
    bool IsHarmless =
        !IsBatch && Line.ltrim().starts_with("#") && !Line.starts_with("#!");
    if (!Line.ends_with("\r") || IsHarmless)
      continue;
    // A stray one may spoil no more than a word that nothing needs.
    bool IsFatal = IsBatch || Line.ends_with("\\\r") ||
                   Text.count("\r\n") == std::max<size_t>(Text.count('\n'), 2);
    return At(Line.end() - 1 - Text.begin(),
              IsFatal ? Severity::Error : Severity::Warning,
              "the script has Windows (CRLF) line endings, and bash reads the "
              "carriage return as part of the line");
  }
  if (size_t Nul = Text.find('\0'); Nul != StringRef::npos)
    return At(Nul, Severity::Warning, "the script has a NUL byte");
  if (File.encoding() != Encoding::Utf8WithMark)
    return std::nullopt;
  return IsSlurms
             ? At(0, Severity::Error,
                  "the script starts with a byte-order mark, so sbatch refuses "
                  "it")
             : At(0, Severity::Warning,
                  "the script starts with a byte-order mark, so bash misreads "
                  "its first line");
}
