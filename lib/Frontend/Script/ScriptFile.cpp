//===- ScriptFile.cpp - What a script is, before it is evaluated ----------===//

#include "Frontend/Script/ScriptFile.h"

#include "Support/Paths.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

bool meshc::isShellScript(const SourceFile &File) {
  StringRef First = File.lineAt(0);
  return hasScriptExtension(File.path()) ||
         (First.starts_with("#!") &&
          (First.contains("bash") || First.contains("/sh") ||
           First.ends_with(" sh")));
}

bool meshc::mayLaunch(const SourceFile &File) {
  SmallVector<StringRef> Marks =
      words("deepy.py torchrun ft_launcher torch.distributed. deepspeed srun "
            "mpirun mpiexec "
            "-model-parallel-size "
            "--num-attention-heads");
  Marks.append(
      {"accelerate launch", "axolotl train", "llamafactory-cli train"});
  return llvm::any_of(llvm::split(File.text(), '\n'), [&](StringRef Line) {
    return !Line.ltrim().starts_with("#") &&
           llvm::any_of(Marks,
                        [&](StringRef Mark) { return Line.contains(Mark); });
  });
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
              "the lines end in a carriage return alone, so bash takes them "
              "all for one");
  // On the last line alone, it spoils no more than the last word.
  if (size_t Return = Text.find("\r\n"); Return != StringRef::npos)
    return At(Return,
              Return + 2 == Text.size() ? Severity::Warning : Severity::Error,
              "bash takes the carriage return of a Windows line ending for "
              "part of the line");
  if (File.encoding() != Encoding::Utf8WithMark)
    return std::nullopt;
  return Text.contains("\n#SBATCH")
             ? At(0, Severity::Error,
                  "the script starts with a byte-order mark, so sbatch refuses "
                  "it")
             : At(0, Severity::Warning,
                  "the script starts with a byte-order mark, so bash misreads "
                  "its first line");
}
