//===- Hydra.h - Loads a config as Hydra does -----------------------------===//

#ifndef MESHC_CONFIG_HYDRA_HYDRA_H
#define MESHC_CONFIG_HYDRA_HYDRA_H

#include "Config/Loader.h"

namespace meshc::hydra {

/// Reads `--config-path FOLDER --config-name NAME section.key=value`. The
/// binding has a config only if that file is here and \p Recognizes it.
Binding bind(const Invocation &Call, const Schema &Keys,
             bool (*Recognizes)(const Node &));

/// Resolves what the file can resolve by itself. What the files of its
/// `defaults` may add is unknown.
void prepare(Preparation &P, const Schema &Keys);

std::optional<Consequence> severityOf(Deviation::Kind What,
                                      const Document &Doc);

/// Replaces the `${...}` at each of the paths in \p Keys by its value, if the
/// file has one. OmegaConf's syntax, with resolvers for arithmetic.
void interpolate(Document &Doc, const Schema &Keys, StringRef Section = "");

} // namespace meshc::hydra

#endif // MESHC_CONFIG_HYDRA_HYDRA_H
