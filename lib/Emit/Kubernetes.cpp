//===- Kubernetes.cpp - An indexed Job and its Service --------------------===//

#include "Emit/ScriptWriter.h"

#include "Analysis/Cost/Gpus.h"
#include "Emit/Container.h"
#include "Support/JsonOutput.h"
#include "Support/Secrets.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;

/// A DNS label, with room for the index that each pod adds.
static std::string labelOf(const Job &J) {
  constexpr size_t MaxLength = 50;
  auto Given = J.Launch.SchedulerOptions.find("job-name");
  std::string Name =
      Given != J.Launch.SchedulerOptions.end() && Given->second.known()
          ? StringRef(*Given->second).lower()
          : llvm::sys::path::stem(J.Loc.File->path()).lower();
  std::replace_if(Name.begin(), Name.end(), std::not_fn(llvm::isAlnum), '-');
  if (Name.empty() || !llvm::isAlpha(Name.front()))
    Name.insert(0, "job-");
  return StringRef(Name).take_front(MaxLength).rtrim('-').str();
}

/// \p Text as the lines of a block scalar. Kubernetes expands `$(NAME)` and
/// `$$` in a command, so a `$` before either is doubled.
static Expected<std::string> embed(StringRef Text) {
  std::string Block;
  for (StringRef Line : llvm::split(Text.trim(), '\n')) {
    std::string Escaped;
    for (size_t I = 0; I < Line.size(); ++I)
      Escaped.append(Line.substr(I).starts_with("$$") ||
                             Line.substr(I).starts_with("$(")
                         ? 2
                         : 1,
                     Line[I]);
    for (StringRef Piece : llvm::split(Line, '\t'))
      if (printable(Piece) != Piece)
        return failure(formatted("YAML cannot hold the line '{}'", Line));
    Block += (Line.empty() ? "" : std::string(14, ' ')) + Escaped + "\n";
  }
  return Block;
}

/// Anyone who may list the Job can read its manifest, so the pod takes each
/// secret from the Secret \p Name instead.
static Expected<std::string> withoutSecrets(StringRef Script, StringRef Name,
                                            ScriptWriter &S) {
  std::string Result;
  const char *Done = Script.begin();
  for (auto [Variable, Value] : findSecrets(Script)) {
    StringRef Before(Done, Value.begin() - Done);
    size_t Quotes = Before.size() - Before.rtrim("\"'").size();
    StringRef After = Script.substr(Value.end() - Script.begin() + Quotes);
    if (!isVariableName(Variable) ||
        !Before.drop_back(Quotes).ends_with(Variable.str() + "=") ||
        After.find_first_of(" ;\n") != 0)
      return failure(formatted(
          "the manifest would show the secret in `{}`; have the job read it "
          "from a variable, which the pod takes from the Secret {}",
          SourceFile("", Script).lineAt(Value.begin() - Script.begin()).trim(),
          Name));
    Result += formatted("{}${{{}:?it is not in the Secret {}}}",
                        Before.drop_back(Quotes), Variable, Name);
    Done = After.begin();
    S.note(formatted("{0} is left out of the manifest; put it into the Secret "
                     "{1}, as with `kubectl create secret generic {1} "
                     "--from-env-file=FILE`",
                     Variable, Name));
  }
  return Result.append(Done, Script.end());
}

/// Without a request, a pod may use whatever its node has to spare.
static std::string requestsOf(const Job &J) {
  std::vector<std::string> Requests;
  int64_t Gpus = *J.trained().Cluster.RanksPerNode;
  if (J.Launch.CpusPerGpu.known())
    Requests.push_back(formatted("cpu: {}", *J.Launch.CpusPerGpu * Gpus));
  if (J.Launch.MemoryPerGpuGiB.known())
    Requests.push_back(
        formatted("memory: {}Gi", *J.Launch.MemoryPerGpuGiB * Gpus));
  return Requests.empty() ? ""
                          : formatted("            requests: {{{}}}\n",
                                      joined(Requests, ", "));
}

static std::string affinityOf(const Cluster &On, StringRef Name) {
  std::string Lines = formatted(R"(      affinity:
        podAntiAffinity: # One pod a host.
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{app.kubernetes.io/name: "{}"}}
)",
                                Name);
  if (!On.Hosts.known())
    return Lines;
  Lines += R"(        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: kubernetes.io/hostname
                    operator: In
                    values:
)";
  for (const HostList::Host &Next : On.Hosts->expand())
    Lines += formatted("                      - \"{}\"\n", Next.Name);
  return Lines;
}

static void writeVolumes(ScriptWriter &S) {
  // The default of 64 MB is too little for NCCL and for data loaders.
  std::string Mounts = "            - {name: shm, mountPath: /dev/shm}\n";
  std::string Volumes = "        - {name: shm, emptyDir: {medium: Memory}}\n";
  size_t Index = 0;
  for (StringRef Mount : S.J.Launch.Container.mounts()) {
    auto [Source, Rest] = Mount.split(':');
    auto [Target, Mode] = Rest.split(':');
    Mounts += formatted("            - {{name: mount-{}, mountPath: {}{}}}\n",
                        ++Index, quoteForJson(Target.empty() ? Source : Target),
                        Mode == "ro" ? ", readOnly: true" : "");
    Volumes += formatted(
        "        - {{name: mount-{}, {}: {{{}: {}}}}}\n", Index,
        Source.starts_with("/") ? "hostPath" : "persistentVolumeClaim",
        Source.starts_with("/") ? "path" : "claimName", quoteForJson(Source));
  }
  S << "          volumeMounts:\n" << Mounts << "      volumes:\n" << Volumes;
}

llvm::Error meshc::writeKubernetesJob(ScriptWriter &S) {
  const Cluster &On = S.On;
  if (!S.J.Launch.Container.Image.known())
    return failure("Kubernetes needs an image; give --image or launch.image");
  Expected<std::string> Image = kubernetesImage(*S.J.Launch.Container.Image);
  if (!Image)
    return Image.takeError();
  if (!S.Body.Wrappers.empty())
    return failure(formatted("{} cannot be carried over into a pod",
                             S.Body.Wrappers.front()));
  if (ordersHosts(On))
    S.note("Kubernetes decides which host gets which ranks");
  S.StartsImage = S.RunsAsCopy = true;

  std::string Name = labelOf(S.J);
  S.writePreamble(/*NeedsScratch=*/false);
  S << formatted("\nmesh_hosts=({0}-0.{0}) mesh_node=$JOB_COMPLETION_INDEX\n",
                 Name);
  if (llvm::Error Failure = writeNodeLaunch(S))
    return Failure;
  Expected<std::string> Script = withoutSecrets(S.take(), Name, S);
  if (!Script)
    return Script.takeError();
  Expected<std::string> Command = embed(*Script);
  if (!Command)
    return Command.takeError();

  S.writeHeader("Start it with `kubectl apply -f`. A host below is a pod.");
  S << formatted(R"(
apiVersion: v1
kind: Service
metadata:
  name: "{0}"
spec:
  clusterIP: None # Gives each pod a name.
  publishNotReadyAddresses: true
  selector: {{app.kubernetes.io/name: "{0}"}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: "{0}"
spec:
  completionMode: Indexed
  completions: {1}
  parallelism: {1}
  backoffLimit: 0 # A pod that fails ends them all.
  template:
    metadata:
      labels: {{app.kubernetes.io/name: "{0}"}}
    spec:
      subdomain: "{0}"
      restartPolicy: Never
{2}      containers:
        - name: train
          image: {3}
          command:
            - bash
            - -c
            - |
{4}            - "{0}"
          args: [] # Further arguments for the program.
          envFrom:
            - secretRef: {{name: "{0}", optional: true}}
          resources:
            limits: {{{5}.com/gpu: {6}}}
)",
                 Name, On.Nodes, affinityOf(On, Name), quoteForJson(*Image),
                 *Command, isAmdGpu(toText(On.Gpu)) ? "amd" : "nvidia",
                 On.RanksPerNode);
  S << requestsOf(S.J);
  writeVolumes(S);
  return llvm::Error::success();
}
