//===- EngineConfig.h - What a program gives to DeepSpeed -----------------===//

#ifndef MESHC_FRONTEND_ENTRY_RUNTIME_ENGINECONFIG_H
#define MESHC_FRONTEND_ENTRY_RUNTIME_ENGINECONFIG_H

#include "Frontend/Entry/Runtime/Inputs.h"
#include <deque>
#include <map>

namespace meshc::entry {

/// The config in one call of `deepspeed.initialize`, as it is at that moment.
class EngineConfig {
public:
  /// \p Earlier is what the program has done up to \p Call.
  EngineConfig(const Expr &Call, Inputs &In, ArrayRef<Event> Earlier);
  EngineConfig(const EngineConfig &) = delete;

  const Expr &Call;
  /// Null if the config is not known.
  const Node *Root = nullptr;
  /// The path, if DeepSpeed opens the file by itself.
  const Expr *Path = nullptr;
  /// The dictionaries that make it up.
  std::vector<const Expr *> Tables;
  /// Whether it may have keys that were not seen.
  bool IsOpen = false;

  /// A value in a dictionary. Its node is a placeholder until it is computed.
  struct Leaf {
    Node *Place;
    const Expr *Value;
    std::string Key;
    Location KeyLoc;
    bool MayBeAbsent;
  };
  std::vector<Leaf> Leaves;

  /// The ZeRO stage. It is unset until the config has been lowered.
  Count Stage;

private:
  Location locateKey(const Expr &Table, StringRef Key) const;
  const Node *copy(const Expr &Table, StringRef Section, Location Loc);

  Inputs &In;
  /// Where each key of each dictionary was last stored into.
  std::map<std::pair<const Expr *, StringRef>, Location> Stores;
  std::deque<Node> Nodes;
};

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_RUNTIME_ENGINECONFIG_H
