//===- Repository.h - Which code a repository runs ------------------------===//

#ifndef MESHC_FRONTEND_REPOSITORY_REPOSITORY_H
#define MESHC_FRONTEND_REPOSITORY_REPOSITORY_H

#include "Frameworks/Framework.h"

namespace meshc {

/// Finds what the folders above a file, up to the root of its repository, say
/// of a framework. It reads each folder once. Threads may share it.
class Repository {
public:
  explicit Repository(SourceManager &Sources) : Sources(Sources) {}

  /// The nearest copy of \p F, or null.
  std::shared_ptr<const Checkout> checkoutFor(const Framework &F,
                                              const SourceFile &From);
  /// The version that the nearest requirements or lock file asks for.
  std::optional<Pin> requirementFor(const Framework &F, const SourceFile &From);
  /// Whether there is any such file, or a README.
  bool describesSetup(const SourceFile &From) const;

private:
  /// The nearest first.
  const std::vector<std::string> &foldersAbove(const SourceFile &File);

  SourceManager &Sources;
  std::mutex Lock;
  std::map<std::string, std::vector<std::string>> Ancestors;
  std::map<std::pair<const SourceLayout *, std::string>,
           std::shared_ptr<const Checkout>>
      Checkouts;
  /// By folder, and by whether its side files are meant.
  std::map<std::tuple<const Framework *, std::string, bool>, std::optional<Pin>>
      Requirements;
};

} // namespace meshc

#endif // MESHC_FRONTEND_REPOSITORY_REPOSITORY_H
