import { send } from "../api/client";
import { node, TEMPLATES } from "../detail/templates";
import { askImport } from "../shell/transfer";
import { createHref } from "../state/route";
import { Icon } from "../ui/Icon";
import { report } from "../ui/overlays";

async function addSample(): Promise<void> {
  const nodes = [..."abcabc"].map((zone, index) => node(`node-${index + 1}`, `zone-${zone}`));
  const tooLarge = TEMPLATES.Pod.replace("generateName: pod-", "name: too-large").replace("500m", "12");
  const body = [...nodes, TEMPLATES.Deployment, tooLarge].join("---\n");
  await send("POST", "/api/v1/import", { body, type: "application/yaml" });
}

export function Welcome() {
  return (
    <div class="welcome">
      <img src="/kubesim/ui/icon.svg" alt="" width="56" height="56" />
      <h1>This cluster is empty</h1>
      <p>Give it nodes and pods, and see where the scheduler puts each pod, and why.</p>
      <div class="steps">
        <button type="button" onClick={() => report(addSample(), "Added a sample. Choose a pod to see its decision.")}>
          <Icon name="star" />
          <b>Start with a sample</b>
          <span>Six nodes, a Deployment, and a pod that does not fit.</span>
        </button>
        <a class="button" href={createHref("Node")}>
          <Icon name="node" />
          <b>Create a node</b>
          <span>Then a pod, from a template or your own YAML.</span>
        </a>
        <button type="button" onClick={askImport}>
          <Icon name="upload" />
          <b>Import a cluster</b>
          <span>From a dump, an export or plain manifests.</span>
        </button>
      </div>
      {location.protocol === "http:" ? (
        <>
          <p>Or use kubectl:</p>
          <pre>kubectl --kubeconfig /dev/null --server {location.origin} get namespaces</pre>
        </>
      ) : (
        <p>
          Or use kubectl, with the kubeconfig that <code>kubesim up</code> printed.
        </p>
      )}
    </div>
  );
}
