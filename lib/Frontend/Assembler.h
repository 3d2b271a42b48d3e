//===- Assembler.h - Makes one job of several files -----------------------===//

#ifndef MESHC_FRONTEND_ASSEMBLER_H
#define MESHC_FRONTEND_ASSEMBLER_H

#include "Frontend/Lowering.h"

namespace meshc {

/// Lowers a framework's config with its overrides, and opens for the framework
/// whatever else the settings name.
class Assembler : public ConfigFiles {
public:
  /// The text at a path, as the job would find it.
  using Reader = std::function<std::optional<shell::Text>(StringRef)>;

  /// \p Loc is that of the launch, or of the config if there is no script.
  Assembler(Lowering &Lower, Location Loc, Reader Read, Findings &Out)
      : Lower(Lower), Loc(Loc), Read(std::move(Read)), Out(Out) {}

  Job assemble(const Framework &F, Binding Bound);
  Job assemble(const Framework &F, Document &Doc);

  /// The roots of the configs that have been lowered.
  const std::vector<Location> &configs() const { return Configs; }
  /// Null unless \p Path names a table in \p Language.
  const Node *peek(StringRef Path, Format Language) override;
  SourceManager &sources() override { return Lower.sources(); }
  Job lowerPart(const Framework &F, const Node &Named) override;

private:
  /// Sets \p Missing if the config cannot be had.
  Document *open(const Argument &Path, Format Language, std::string &Missing);
  Job lower(const Framework &F, Document &Doc, ArrayRef<const Node *> More,
            LoadContext Around);

  Lowering &Lower;
  Location Loc;
  Reader Read;
  Findings &Out;
  std::vector<std::unique_ptr<Document>> Documents;
  std::vector<Location> Configs;
  /// Each framework in turn asks about the same files.
  std::map<std::pair<std::string, Format>, const Node *> Peeked;
};

} // namespace meshc

#endif // MESHC_FRONTEND_ASSEMBLER_H
