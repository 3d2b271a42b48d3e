//===- ScriptReader.h - Finds what a script launches ----------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_SCRIPTREADER_H
#define MESHC_FRONTEND_SCRIPT_SCRIPTREADER_H

#include "Frontend/Script/LaunchFiles.h"
#include "Frontend/Script/PastedWords.h"
#include "Frontend/Script/ScriptFile.h"
#include "Frontend/Script/Unwrap.h"

namespace meshc {

/// What the user says about how a script is called.
struct ScriptOptions {
  std::vector<std::pair<std::string, std::string>> Env;
  /// Shell words.
  std::optional<std::string> Arguments;
};

/// Evaluates a script, and records each program that it starts.
class ScriptReader : shell::Host {
public:
  /// With a \p Tracer, it assumes nothing about how the script is called.
  ScriptReader(const SourceFile &File, Submission Job, const Cluster &Given,
               SourceManager &Sources, SiteTracer *Tracer = nullptr);

  void read(const ScriptOptions &Called);

  ArrayRef<Launched> launches() const { return Launches; }
  /// What is wrong with the script as such.
  const Diagnostics &diagnostics() const { return Found; }
  /// Why the script was not followed to its end, if it was not.
  std::optional<Note> stopped() const {
    return Overflow ? Overflow : Shell.stopped();
  }

  /// \p By must be one of launches().
  LaunchFiles filesOf(const Launched &By);
  /// The Ray cluster that \p By finds, if it is a driver.
  RayCluster rayClusterOf(const Launched &By) const {
    return Ray.clusterFor(By.Launch, File.text());
  }

private:
  using Words = ArrayRef<shell::Text>;

  std::optional<shell::Text> observe(const shell::Command &C) override;
  Expected<const SourceFile *> open(StringRef Path) override;
  const SourceFile *guess(StringRef Path) override;
  size_t launchCount() const override { return Launches.size(); }
  void reach(const shell::Statement &S) override { Pasted.inspectOperands(S); }
  shell::Truth perform(const shell::Statement &S, const shell::Command &C,
                       function_ref<shell::Truth()> Run) override;

  void runCommands(const ScriptOptions &Called);
  /// Whether \p S is a step that a command starts, and not a manifest's pods.
  bool isOwnStep(const Step &S) const {
    return S.Launcher.known() && S.Launcher.Contents != Pods.Launcher.Contents;
  }
  void dismissChores();
  void doubtConfigs(const shell::Command &C);
  void record(Words Command);

  const SourceFile &File;
  SourceManager &Sources;
  const Cluster &Given;
  SiteTracer *Tracer;
  Diagnostics Found;
  shell::Text Script;
  Value<HostList> StatedHosts;
  Allocation Resources;
  /// As Submission::InStep and Submission::StartPod.
  Step Pods;
  decltype(Submission::StartPod) StartPod;
  shell::Evaluator Shell;
  LaunchContext Open;
  RayReader Ray{Sources};
  /// The command in which the outermost launcher of Open stands.
  Location Outermost;
  std::vector<Launched> Launches;
  /// Set at the first launch that is one too many.
  std::optional<Note> Overflow;
  /// Whether a launch so far has depended on the path of the batch script.
  bool UsesOwnPath = false;
  /// Whether something runs on the other nodes while the script goes on.
  bool HasBackgroundStep = false;
  /// The answers of guess(), which each turn of a loop asks again.
  llvm::StringMap<const SourceFile *> Guesses;
  std::vector<Location> StrayFlags;
  PastedWords Pasted;
  /// The words, as paths, of the commands that may change files.
  std::vector<std::string> TouchedPaths;
};

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_SCRIPTREADER_H
