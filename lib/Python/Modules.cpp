//===- Modules.cpp - Finds and parses a program's modules -----------------===//

#include "Python/Modules.h"
#include "Python/Imports.h"
#include "Python/Parser.h"
#include "Support/Paths.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::python;
namespace path = llvm::sys::path;

static void noteCounters(const Block &Body, llvm::StringSet<> &Counters) {
  for (const Statement &S : Body) {
    if (S.Type == Statement::Assign && S.Targets.size() == 1 &&
        S.Value->is(Expr::Operator) && !S.Value->Items.empty()) {
      const Expr &Target = *S.Targets[0];
      if (Target.Loc.text() == (*S.Value)[0].Loc.text() &&
          !Target.is(Expr::Name))
        Counters.insert(Target.is(Expr::Index) ? Target[1].Text : Target.Text);
    }
    if (S.Type == Statement::Share)
      for (const Statement &Later : Body)
        if (Later.Type == Statement::Assign && Later.Targets.size() == 1 &&
            Later.Value->is(Expr::Operator, "+ -"))
          Counters.insert(Later.Targets[0]->Text);
    noteCounters(S.Body, Counters);
    noteCounters(S.Else, Counters);
  }
}

Expected<const ParsedModule &> ModuleCache::parse(const SourceFile &File) {
  if (std::lock_guard Guard(Lock); Parsed.contains(&File))
    return Parsed.at(&File);
  ParsedModule New;
  if (llvm::Error Failure = Parser::parse(File, New.Nodes).moveInto(New.Body))
    return Failure;
  noteCounters(New.Body, New.Counters);
  std::lock_guard Guard(Lock);
  return Parsed.try_emplace(&File, std::move(New)).first->second;
}

ImportPath::ImportPath(const SourceFile &Entry, std::string WorkingFolder,
                       SourceManager &Sources)
    : Sources(Sources), WorkingFolder(std::move(WorkingFolder)) {
  std::string Folder = path::parent_path(absolutePath(Entry.path())).str();
  Root = Sources.repositoryRoot(Folder).value_or("");
  for (StringRef Next = Folder;; Next = path::parent_path(Next)) {
    Folders.push_back(Next.str());
    Folders.push_back((Next + "/src").str());
    if (Root.empty() || Next.size() <= Root.size())
      break;
  }
  Folders.push_back(this->WorkingFolder);
}

void ImportPath::add(StringRef Written) {
  std::string Folder = absolutePath(Written, WorkingFolder);
  constexpr size_t MaxFolders = 100;
  if (Folders.size() >= MaxFolders || llvm::is_contained(Folders, Folder))
    return;
  Folders.insert(Folders.begin(), std::move(Folder));
  Found.clear();
}

bool ImportPath::isOwn(StringRef Path) const {
  return (Root.empty() || Path == Root || Path.starts_with(Root + "/")) &&
         !Path.contains("/site-packages") && !Path.contains("/dist-packages");
}

std::string ImportPath::fileOf(StringRef Module) const {
  for (StringRef Ending : {"/__init__.py", ".py"})
    if (std::string Path = (Module + Ending).str();
        isOwn(Path) && Sources.status(Path).isRegularFile())
      return Path;
  return "";
}

bool ImportPath::exists(StringRef Module) const {
  return !fileOf(Module).empty() ||
         (isOwn(Module) && Sources.status(Module).isDirectory());
}

std::string ImportPath::find(StringRef Name) {
  auto [Place, IsNew] = Found.try_emplace(Name);
  // As in Python, a folder without an `__init__.py` is the last resort.
  for (bool NeedsFile : {true, false})
    for (const std::string &Folder : Folders)
      if (IsNew && Place->second.empty())
        if (std::string Module = Folder + "/" + Name.str();
            NeedsFile ? !fileOf(Module).empty() : exists(Module))
          Place->second = Module;
  return Place->second;
}

const SourceFile *ImportPath::open(StringRef Module) const {
  std::string Path = fileOf(Module);
  return Path.empty() ? nullptr : Sources.tryOpen(shortPath(Path));
}

std::vector<const SourceFile *> ImportPath::importsOf(const SourceFile &File) {
  std::vector<const SourceFile *> Found;
  for (const Import &Each : skimImports(File.text())) {
    auto [Top, Rest] = Each.Module.split('.');
    std::string Module = Top.empty() ? "" : find(Top);
    if (Module.empty())
      continue;
    for (StringRef Part : llvm::split(Rest, '.'))
      if (!Part.empty())
        Module += "/" + Part.str();
    if (const SourceFile *Imported = open(Module);
        Imported && !llvm::is_contained(Found, Imported))
      Found.push_back(Imported);
  }
  return Found;
}
