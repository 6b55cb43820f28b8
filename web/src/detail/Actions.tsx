import { type Kind, pathOf } from "../api/catalog";
import { get, hasCode, messageOf, patch, send } from "../api/client";
import type { KubeObject } from "../api/types";
import { go, href, NO_PANEL } from "../state/route";
import { counted } from "../ui/format";
import { ask, report, toast } from "../ui/overlays";

const cordon = (path: string, unschedulable: boolean) => patch(path, { spec: { unschedulable } });

function setReady(path: string, status: string) {
  const conditions = [
    { type: "Ready", status, reason: status === "True" ? "KubeletReady" : "KubeletNotReady", message: null },
  ];
  return patch(`${path}/status`, { status: { conditions } }, "application/strategic-merge-patch+json");
}

const staysOnNode = ({ metadata }: KubeObject) =>
  metadata.ownerReferences?.some((owner) => owner.kind === "DaemonSet") ||
  metadata.annotations?.["kubernetes.io/config.mirror"];

async function drain(path: string, node: string): Promise<void> {
  await cordon(path, true);
  const { items } = await get<{ items: KubeObject[] }>(
    `/api/v1/pods?fieldSelector=spec.nodeName=${encodeURIComponent(node)}`,
  );
  const leaving = items.filter((pod) => !staysOnNode(pod));
  const refusals: string[] = [];
  for (const { name, namespace } of leaving.map((pod) => pod.metadata)) {
    const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
    await send("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, { body }).catch(
      (error) => hasCode(error, 404) || refusals.push(`${namespace}/${name}: ${messageOf(error)}`),
    );
  }
  if (refusals.length)
    throw new Error(`${node} is cordoned, but still has ${counted(refusals.length, "pod")}.\n${refusals.join("\n")}`);
  toast(`Drained ${node}: ${counted(leaving.length, "pod")} evicted.`);
}

function NodeActions({ path, node }: { path: string; node: KubeObject }) {
  const { name } = node.metadata;
  const cordoned = !!node.spec?.unschedulable;
  const failed = node.status?.conditions?.some(({ type, status }) => type === "Ready" && status !== "True");
  const askDrain = () =>
    ask({
      title: `Drain ${name}?`,
      body: (
        <p>
          It is cordoned, and its pods are evicted as far as their disruption budgets allow. DaemonSet and static pods
          stay. A pod that no workload owns is gone for good.
        </p>
      ),
      action: { label: "Drain", danger: true, run: () => drain(path, name) },
    });
  const askFail = () =>
    ask({
      title: `Fail ${name}?`,
      body: (
        <p>It becomes NotReady. Its pods are evicted when their toleration runs out, by default after five minutes.</p>
      ),
      action: { label: "Fail", danger: true, run: () => setReady(path, "False") },
    });
  return (
    <>
      <button
        type="button"
        onClick={() => report(cordon(path, !cordoned), `${cordoned ? "Uncordoned" : "Cordoned"} ${name}.`)}
      >
        {cordoned ? "Uncordon" : "Cordon"}
      </button>
      <button type="button" onClick={askDrain}>
        Drain
      </button>
      <button type="button" onClick={failed ? () => report(setReady(path, "True"), `Restored ${name}.`) : askFail}>
        {failed ? "Restore" : "Fail"}
      </button>
    </>
  );
}

async function askScale(path: string, name: string): Promise<void> {
  const { spec } = await get<KubeObject>(`${path}/scale`);
  const body = (
    <label class="field">
      <span>Replicas</span>
      <input type="number" name="replicas" min={0} required defaultValue={spec?.replicas ?? 0} />
    </label>
  );
  async function run(form: FormData) {
    const now = (await get<KubeObject>(`${path}/scale`)).spec?.replicas;
    if (now !== spec?.replicas) throw new Error(`Not scaled: someone has just set it to ${now ?? 0}.`);
    await patch(`${path}/scale`, { spec: { replicas: Number(form.get("replicas")) } });
  }
  ask({ title: `Scale ${name}`, body, action: { label: "Scale", run } });
}

function whyUndeletable(kind: Kind, { metadata: { name } }: KubeObject): string | undefined {
  if (kind.id === "priorityclasses.scheduling.k8s.io" && name.startsWith("system-"))
    return "A system priority class cannot be deleted.";
  if (kind.id === "namespaces" && ["default", "kube-system", "kube-public"].includes(name))
    return "Kubernetes needs this namespace.";
  return kind.verbs.includes("delete") ? undefined : "This kind cannot be deleted.";
}

const CONSEQUENCES: Record<string, string> = {
  namespaces: "Everything in it is deleted too.",
  nodes: "Its pods are deleted too.",
  "customresourcedefinitions.apiextensions.k8s.io": "Every object of its kind is deleted too.",
};

function consequenceOf(kind: Kind, { metadata }: KubeObject): string {
  const owner = metadata.ownerReferences?.find((each) => each.controller);
  if (kind.id !== "pods") return CONSEQUENCES[kind.id] ?? "Whatever it owns is deleted too.";
  return owner ? `Its ${owner.kind} may create another in its place.` : "No workload owns it, so none will replace it.";
}

export function Actions({ kind, object }: { kind: Kind; object: KubeObject }) {
  const { name, namespace, uid } = object.metadata;
  const path = pathOf(kind, namespace, name);
  const obstacle = whyUndeletable(kind, object);

  async function remove() {
    await send("DELETE", path, { body: { propagationPolicy: "Background", preconditions: { uid } } });
    toast(`Deleting ${name}.`);
    go(href(NO_PANEL));
  }
  const askDelete = () =>
    ask({
      title: `Delete ${kind.kind} ${namespace ? `${namespace}/` : ""}${name}?`,
      body: <p>{consequenceOf(kind, object)} This cannot be undone.</p>,
      action: { label: "Delete", danger: true, run: remove },
    });

  return (
    <div class="actions">
      {kind.id === "nodes" && <NodeActions path={path} node={object} />}
      {kind.subresources.includes("scale") && (
        <button type="button" onClick={() => askScale(path, name).catch((error) => toast(messageOf(error), "bad"))}>
          Scale
        </button>
      )}
      {obstacle && (
        <span id="undeletable" class="muted">
          {obstacle}
        </span>
      )}
      <button
        type="button"
        class="danger"
        disabled={!!obstacle}
        aria-describedby={obstacle && "undeletable"}
        onClick={askDelete}
      >
        Delete
      </button>
    </div>
  );
}
