const HEAD = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n";

const PACKING = `    plugins:
      score:
        disabled:
          - name: NodeResourcesBalancedAllocation
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: MostAllocated
`;

/** Whole configurations to start from. What one leaves out takes its default. */
export const EXAMPLES: Record<string, string> = {
  "The defaults": `${HEAD}profiles:\n  - schedulerName: default-scheduler\n`,
  "Fill nodes up": `${HEAD}profiles:\n  - schedulerName: default-scheduler\n${PACKING}`,
  "Score every node": `${HEAD}percentageOfNodesToScore: 100\n`,
  "Two profiles": `${HEAD}profiles:
  - schedulerName: default-scheduler
  # For pods with spec.schedulerName: packer
  - schedulerName: packer
${PACKING}`,
};
