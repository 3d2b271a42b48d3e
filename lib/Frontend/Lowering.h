//===- Lowering.h - From settings to a job --------------------------------===//

#ifndef MESHC_FRONTEND_LOWERING_H
#define MESHC_FRONTEND_LOWERING_H

#include "Frameworks/Framework.h"
#include "Frontend/Checkpoint/Resume.h"
#include "Frontend/Patch.h"
#include "Frontend/Project.h"
#include "Frontend/Script/ScriptReader.h"

namespace meshc {

/// What the command line says about every job.
struct JobOptions {
  meshc::Cluster Cluster;
  /// Gets the files that fit it but that no framework recognises.
  const Framework *Preferred = nullptr;
  /// The version of that framework.
  std::optional<Pin> Pinned;
  ScriptOptions Script;
  /// A checkpoint's folder, or the config or script that saved it.
  Word Checkpoint;
  /// These stand in for the job's own.
  std::optional<meshc::Model> Model;
  Count Vocab, Sequence;
  /// Null unless the job is to be read as if its settings were others.
  meshc::Patch *Patch = nullptr;
};

struct Input {
  /// Checked if the file was read whole; the checks may yet make it partial.
  FileStatus Status = FileStatus::Checked;
  std::string Reason;
  /// As they are stated, before anything is inferred.
  std::vector<Job> Jobs;
  /// Those of the file, of the files that it names and of its meshc.toml.
  meshc::Findings Findings;
};

/// Applies the options and the nearest meshc.toml, to configs and scripts
/// alike.
class Lowering {
public:
  Lowering(SourceManager &Sources, JobOptions Options)
      : Sources(Sources), Projects(Sources), Options(std::move(Options)) {}

  SourceManager &sources() { return Sources; }
  const JobOptions &options() const { return Options; }
  const Project &projectOf(StringRef Path) { return Projects.nearest(Path); }

  /// \p Owner is the file whose meshc.toml applies.
  Job lower(const Framework &F, const Document &Doc, const SourceFile &Owner,
            LoadContext Around, ConfigFiles &Files, Findings &Out);
  Cluster completeCluster(const Cluster &Stated, const SourceFile &Owner);
  void readCheckpoint(Job &J, checkpoint::Finder Find);

private:
  SourceManager &Sources;
  ProjectFinder Projects;
  JobOptions Options;
};

} // namespace meshc

#endif // MESHC_FRONTEND_LOWERING_H
