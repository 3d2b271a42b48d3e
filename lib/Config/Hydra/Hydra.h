//===- Hydra.h - Loads a config as Hydra does -----------------------------===//

#ifndef MESHC_CONFIG_HYDRA_HYDRA_H
#define MESHC_CONFIG_HYDRA_HYDRA_H

#include "Config/Loader.h"

namespace meshc::hydra {

/// What a framework that Hydra configures brings with it.
struct Application {
  const Schema &(*Keys)();
  /// The folder of its own configs, from the root of a checkout.
  StringRef OwnFolder = {};
  /// The names of those configs and of their groups. Where the repository has
  /// no checkout, the schema stands for them.
  StringRef OwnConfigs = {}, OwnGroups = {};

  /// Empty without a checkout.
  std::string ownFolderIn(const LoadContext &Around) const;
};

/// A config as a command line or `@hydra.main` names it.
struct ConfigName {
  std::string Folder, Name;
  Provenance From;
};

/// The file of the config \p Name in \p Folder.
std::string fileOf(StringRef Folder, StringRef Name);

/// The primary config of \p Call. Either part is empty if it is not known.
ConfigName primaryConfigOf(const Invocation &Call);

/// Binds \p Call to its primary config, if that is here.
Binding bind(const Invocation &Call);

/// Merges the defaults lists into the document, and applies the overrides. The
/// document is the primary config, unless that is the framework's \p OwnConfig.
/// Returns the framework's own configs that are absent, and that the schema
/// stands for.
std::vector<std::string> compose(Preparation &P, const Application &App,
                                 StringRef OwnConfig = {});

std::optional<Consequence> severityOf(Deviation::Kind What,
                                      const Document &Doc);

/// Replaces the `${...}` at each of the paths of \p Keys by its value, or by a
/// placeholder if the document has none. The paths start at the table at
/// \p Mount, which becomes the document's root.
void interpolate(Document &Doc, const Schema &Keys, StringRef Mount = "");

} // namespace meshc::hydra

#endif // MESHC_CONFIG_HYDRA_HYDRA_H
