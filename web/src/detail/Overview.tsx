import { groupOf, type Kind, kindOf } from "../api/catalog";
import type { KubeObject } from "../api/types";
import { selectorText } from "../list/selector";
import { Meter, podsOf } from "../map/NodeCard";
import { PodChips } from "../map/PodChips";
import { GAUGES, type Gauge, POD_SLOTS } from "../state/cluster";
import { useCluster } from "../state/connection";
import { type Listing, useClock } from "../state/hooks";
import { href, openHref } from "../state/route";
import { age, amount, cellText, taintText } from "../ui/format";
import { NodeLink, Section } from "../ui/parts";
import { Constraints } from "./Constraints";
import { Facts, pairs, tags } from "./Facts";
import { Members } from "./Members";

/** Only in these groups is a `spec` known to have the form of a workload's. */
const WORKLOAD_GROUPS = ["apps", "batch", "policy"];

function NodeLoad({ name }: { name: string }) {
  const cluster = useCluster();
  const node = cluster.nodes.get(name);
  if (!node) return null;
  const pods = podsOf(cluster.loadOf(name));
  const others = Object.keys(node.allocatable)
    .filter((id) => ![...GAUGES, POD_SLOTS].some((gauge) => gauge.of({ [id]: 1 })))
    .map((id): Gauge => ({ id, title: id, of: (amounts) => amounts[id] ?? 0 }));
  return (
    <>
      <Section title="Requested, of allocatable">
        <div class="meters">
          {[...GAUGES, ...others]
            .filter((gauge) => gauge.of(node.allocatable))
            .map((gauge) => (
              <Meter key={gauge.id} gauge={gauge} node={node} pods={pods} />
            ))}
        </div>
      </Section>
      <Section title={`Pods: ${pods.length} of ${node.allocatable.pods ?? 0}`}>
        <PodChips pods={pods} most={250} more={href({ q: name, ns: undefined }, "pods")} />
      </Section>
    </>
  );
}

export function Overview({ kind, object, listing }: { kind: Kind; object: KubeObject; listing: Listing }) {
  const { metadata, spec, status } = object;
  const cluster = useCluster();
  const pod = kind.id === "pods" ? cluster.pods.get(`${metadata.namespace}/${metadata.name}`) : undefined;
  const node = kind.id === "nodes" ? cluster.nodes.get(metadata.name) : undefined;
  const printed = listing.columns.flatMap(({ name }, index): [string, string][] => {
    const text = cellText(listing.rows[0]?.cells[index]);
    return ["Name", "Age", "Node", "Status"].includes(name) || text === "<unknown>" ? [] : [[name, text]];
  });
  const isWorkload = WORKLOAD_GROUPS.includes(groupOf(kind.apiVersion));
  const podSpec = kind.id === "pods" ? spec : isWorkload && spec?.template?.spec;
  const owners = metadata.ownerReferences?.map((owner) => {
    const its = kindOf(owner);
    return (
      <a key={owner.name} href={its && openHref(its.id, its.namespaced ? metadata.namespace : "", owner.name)}>
        {owner.kind} {owner.name}{" "}
      </a>
    );
  });
  useClock();
  return (
    <>
      {node && <NodeLoad name={node.name} />}
      {isWorkload && spec?.selector && (
        <Members selector={selectorText(spec.selector)} namespace={metadata.namespace ?? ""} />
      )}
      <Section title="Details">
        <Facts
          facts={[
            ["Node", pod?.node && <NodeLink key="node" name={pod.node} />],
            [
              "Requests",
              tags(Object.entries(pod?.requests ?? {}).map(([name, value]) => `${name} ${amount(name, value)}`)),
            ],
            ...printed,
            ["Age", age(metadata.creationTimestamp)],
            ["Owner", owners],
            ["Taints", tags(node?.taints.map(taintText))],
            ["Labels", tags(pairs(metadata.labels))],
            ["Finalizers", tags(metadata.finalizers)],
          ]}
        />
      </Section>
      {podSpec && <Constraints spec={podSpec} namespace={metadata.namespace} />}
      {Array.isArray(status?.conditions) && (
        <Section title="Conditions">
          <Facts
            facts={status.conditions.map((each) => [
              cellText(each?.type),
              [each?.status, each?.message ?? each?.reason].map(cellText).filter(Boolean).join(" · "),
            ])}
          />
        </Section>
      )}
    </>
  );
}
