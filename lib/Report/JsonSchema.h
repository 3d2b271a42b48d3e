//===- JsonSchema.h - meshc's own formats, for editors --------------------===//

#ifndef MESHC_REPORT_JSONSCHEMA_H
#define MESHC_REPORT_JSONSCHEMA_H

#include "Config/Schema.h"

namespace meshc {

/// \p Keys are those of the job file or of meshc.toml.
void printJsonSchema(const Schema &Keys, StringRef Title, raw_ostream &OS);

} // namespace meshc

#endif // MESHC_REPORT_JSONSCHEMA_H
