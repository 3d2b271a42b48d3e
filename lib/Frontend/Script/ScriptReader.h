//===- ScriptReader.h - Finds what a script launches ----------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_SCRIPTREADER_H
#define MESHC_FRONTEND_SCRIPT_SCRIPTREADER_H

#include "Config/Invocation.h"
#include "Frontend/Script/LaunchSite.h"
#include "Frontend/Script/ScriptFile.h"
#include "Frontend/Script/Slurm.h"

namespace meshc {

/// What the user says about how a script is called.
struct ScriptOptions {
  std::vector<std::pair<std::string, std::string>> Env;
  /// Shell words.
  std::optional<std::string> Arguments;
};

/// A program that a script starts.
struct Launched {
  Location Loc;
  Invocation Call;
  /// Of a launcher that has a config of its own.
  Invocation LauncherCall;
  meshc::Launch Launch;
  meshc::Cluster Cluster;
  /// The shell at that moment, with the files that it had written.
  shell::State Shell;
  /// How many paths other commands had been given by then.
  size_t PathsTouchedBefore = 0;
  /// The launchers and wrappers with their options, outermost first, and then
  /// the program.
  std::vector<std::vector<shell::Text>> Layers;

  /// Kept only under a tracer.
  std::shared_ptr<const LaunchSite> Site;
  /// How many of the site's calls had begun.
  size_t CallsBefore = 0;

  bool hasLauncher() const {
    return Launch.Step.Launcher.known() || Launch.Agent.Launcher.known();
  }
};

/// Evaluates a script, and takes the launchers and wrappers off its commands.
class ScriptReader : shell::Host {
public:
  /// With a \p Tracer, it assumes nothing about how the script is called.
  ScriptReader(const SourceFile &File, const ScriptOptions &Called,
               const Cluster &Given, SourceManager &Sources,
               SiteTracer *Tracer = nullptr);

  const Allocation &allocation() const { return Slurm; }
  ArrayRef<Launched> launches() const { return Launches; }
  /// What is wrong with the script as such.
  const Diagnostics &diagnostics() const { return Found; }
  /// Why the script was not followed to its end, if it was not.
  std::optional<Note> stopped() const {
    return Overflow ? Overflow : Shell.stopped();
  }

  /// The file that \p By would read at \p Path, which the script may have
  /// written.
  std::optional<shell::Text> readFile(const Launched &By, StringRef Path);
  /// The Python file that \p By runs, or null.
  const SourceFile *openProgram(const Launched &By);
  /// The folder at \p Path, unless the script may have changed it before \p By.
  Word findFolder(const Launched &By, StringRef Path) const;

private:
  using Words = ArrayRef<shell::Text>;

  std::optional<shell::Text> observe(const shell::Command &C) override;
  Expected<const SourceFile *> open(StringRef Path) override;
  shell::Truth perform(const shell::Statement &S, const shell::Command &C,
                       function_ref<shell::Truth()> Run) override;

  std::optional<shell::Text> probeMachine(const shell::Command &C);
  void doubtConfigs(const shell::Command &C);
  void record(Words Command);
  void reportCutCommands();

  // Unwrap.cpp
  void unwrap(Words Command);
  void unwrapWorker(Words Command);
  void unwrapEnv(Words Command);
  void unwrapContainer(Words Command);
  void unwrapDocker(Words Command);
  void unwrapShell(Words Command);
  void unwrapSbatch(Words Command);
  void unwrapSsh(Words Command);
  void unwrapPython(Words Command);
  void runScript(const shell::Text &Path, Words Arguments);

  const SourceFile &File;
  SourceManager &Sources;
  const Cluster &Given;
  SiteTracer *Tracer;
  Diagnostics Found;
  shell::Text Script;
  Value<HostList> StatedHosts;
  Allocation Slurm;
  shell::Evaluator Shell;
  /// The launchers around the command that is being unwrapped.
  Step OpenStep;
  Agent OpenAgent;
  Words AgentOptions;
  Location Outermost;
  /// Each of them, with all the words from there on.
  std::vector<Words> Layers;
  /// Its standard input.
  std::optional<shell::Text> Input;
  size_t LayersUnwrapped = 0;
  std::vector<Launched> Launches;
  /// Set at the first launch that is one too many.
  std::optional<Note> Overflow;
  std::vector<Location> StrayFlags;
  /// The words, as paths, of the commands that may change files.
  std::vector<std::string> TouchedPaths;
};

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_SCRIPTREADER_H
