import type { PodSpec, Toleration } from "../api/types";
import { toYaml } from "../editor/documents";
import { openHref } from "../state/route";
import { number } from "../ui/format";
import { Section } from "../ui/parts";
import { Facts, pairs, tags } from "./Facts";

function tolerationText({ key, value, effect, tolerationSeconds: seconds }: Toleration): string {
  const taint = `${key || "any taint"}${value ? `=${value}` : ""}${effect ? `:${effect}` : ""}`;
  return seconds === undefined ? taint : `${taint} for ${seconds}s`;
}

const asText = (value: unknown) => !!value && <pre>{toYaml(value)}</pre>;

/** What a pod, or a workload's template, asks of the scheduler. */
export function Constraints({ spec, namespace }: { spec: PodSpec; namespace?: string }) {
  const { priority, priorityClassName: className } = spec;
  const claims = (spec.volumes ?? []).flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
  const rank = className ? (
    <a href={openHref("priorityclasses.scheduling.k8s.io", "", className)}>
      {className}
      {priority !== undefined && ` (${number(priority)})`}
    </a>
  ) : (
    priority !== undefined && number(priority)
  );
  const claimLinks = claims.map((name) => (
    <a key={name} href={openHref("persistentvolumeclaims", namespace, name)}>
      {name}{" "}
    </a>
  ));
  return (
    <Section title="Scheduling">
      <Facts
        facts={[
          ["Scheduler", spec.schedulerName],
          ["Priority", rank],
          ["Gates", tags(spec.schedulingGates?.map((gate) => gate.name))],
          ["Node selector", tags(pairs(spec.nodeSelector))],
          ["Tolerates", tags(spec.tolerations?.map(tolerationText))],
          ["Claims", claims.length > 0 && claimLinks],
          ["Affinity", asText(spec.affinity)],
          ["Spread", asText(spec.topologySpreadConstraints)],
        ]}
      />
    </Section>
  );
}
