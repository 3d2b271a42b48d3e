//===- Entry.cpp - Lowers what an entry script proves ---------------------===//

#include "Frontend/Entry/Entry.h"
#include "Analysis/Infer.h"
#include "Frameworks/PyTorch/PyTorch.h"
#include "Frameworks/Registry.h"
#include "Frontend/Entry/Readers/Engines.h"
#include "Frontend/Entry/Readers/Readers.h"
#include "Python/Lexer.h"

using namespace meshc;
using namespace meshc::entry;

static bool hasAnyOf(const SourceFile &File, StringRef Names) {
  return llvm::any_of(
      words(Names), [&](StringRef Name) { return File.text().contains(Name); });
}

bool entry::mayBeEntryScript(const SourceFile &File) {
  return hasAnyOf(File, "init_process_group init_device_mesh init_distributed "
                        "Accelerator") ||
         (hasAnyOf(File, "lightning") && hasAnyOf(File, "Trainer( Fabric(")) ||
         (hasAnyOf(File, "__main__") && hasAnyOf(File, "distributed dist."));
}

bool entry::mayStartRanks(const SourceFile &File) {
  return hasAnyOf(File, "spawn start_processes Process( lightning");
}

bool entry::hasOwnLoop(const SourceFile &File) {
  return hasAnyOf(File, ".backward(");
}

std::optional<Diagnostic> entry::judgeEncoding(const SourceFile &File) {
  if (std::optional<PasteMark> Mark = python::findPasteMarkInCode(File))
    return explainPasteMark(*Mark, Severity::Error, "Python refuses it");
  if (File.encoding() != SourceFile::Encoding::Utf16)
    return std::nullopt;
  return Diagnostic{Rule::Syntax,
                    Severity::Error,
                    {&File, 0, 1},
                    "the script is saved as UTF-16, which Python cannot read"};
}

static void lowerTraining(const EntryScript &Script, Role &R) {
  bool HasOwnMesh = !R.Mesh.Order.known();
  ScriptMesh Mesh(Script, R);
  Wrappers Models(Script, Mesh);
  TrainingLoop Loop{Script, Mesh, Models};
  lowerClipping(Loop, R);
  lowerDevices(Loop, R);
  lowerCollectives(Loop, R);
  // The other faults are things that the program never does.
  if (Script.isCutShort())
    return;
  lowerBypass(Loop, R);
  lowerWrapClasses(Loop, R);
  lowerRepetition(Loop, R);
  if (HasOwnMesh) {
    lowerReduction(Loop, R);
    lowerSampler(Loop, R);
    lowerLoss(Script, R);
  }
}

/// A fork may put its own loop in the place of its framework's. The settings
/// still describe the job, so the loop says only what its ranks do.
static void lowerForkedLoop(const EntryScript &Script, Role &R) {
  Role Scratch = R;
  ScriptMesh Mesh(Script, Scratch);
  Wrappers Models(Script, Mesh);
  TrainingLoop Loop{Script, Mesh, Models};
  lowerDevices(Loop, Scratch);
  lowerCollectives(Loop, Scratch);
  if (!Script.isExhausted())
    R.Program = Scratch.Program;
}

Expected<Outcome> entry::lower(const SourceFile &File,
                               const ProgramStart &Start,
                               python::ModuleCache &Parsed, Job &J,
                               Findings &Out) {
  Diagnostics Found;
  Runtime Traced(File, Start, infer(J), Parsed, Found);
  if (llvm::Error Failure = Traced.run(File))
    return Failure;

  Job Lowered = J;
  Role &R = Lowered.trained();
  for (const SourceFile *Module : Traced.Calls.Modules)
    Lowered.Configs.push_back({Module});
  if (!frameworkOf(J).RunsUsersLoop) {
    lowerForkedLoop(EntryScript(Traced), R);
    J = std::move(Lowered);
    return Outcome{.JoinsGroup = true, .Work = Traced.Calls.Nodes.size()};
  }
  EntryScript Script(Traced);
  if (Traced.Spawn) {
    const Cluster &Own = Traced.Inferred.trained().Cluster;
    R.Program.SpawnedRanks = {Own.GpusPerNode.Contents,
                              {Origin::Written, "", "", Traced.Spawn->Loc}};
    if (J.Launch.Agent.Launcher.unset()) {
      R.Cluster.Nodes = Own.Nodes;
      R.Cluster.GpusPerNode = Own.GpusPerNode;
      R.Cluster.WorldSize = {};
    } else if (const Event *Spawning = Script.eventOf(*Traced.Spawn)) {
      // A program may spawn only if it finds that no launcher has started it.
      R.Program.SpawnedRanks.From = Script.shownBy(*Spawning);
    }
  }
  if (frameworkOf(J).IsFallback)
    pytorch::leaveToTheProgram(
        formatted("meshc could not work out every setting from {}",
                  File.path()),
        R);
  Traced.Lightning.lower(Script, Lowered);
  Findings OfEngines;
  lowerEngines(Script, Lowered, OfEngines);
  const Launch &L = J.Launch;
  bool IsAlone = L.IsScripted.is(true) && L.Agent.Launcher.unset() &&
                 L.Step.Launcher.unset() && L.variable("WORLD_SIZE").unset() &&
                 !Traced.Spawn && !Script.role().Cluster.WorldSize.known();
  if (!IsAlone)
    lowerTraining(Script, R);
  if (Script.isExhausted())
    return llvm::make_error<PastLimit>("it is too much to follow");

  J = std::move(Lowered);
  llvm::append_range(Out.Found, Found);
  Out.append(OfEngines);
  for (const Note &Gap : ArrayRef(Traced.Calls.Unread).take_front())
    Out.Skipped.push_back({Rule::CollectiveOrder, Gap.Message,
                           Lack::Understanding, Gap.Loc.File});
  return Outcome{Traced.HasJoined, Traced.Spawn != nullptr,
                 Traced.Calls.Nodes.size()};
}
