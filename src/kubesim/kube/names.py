"""Well-known labels, annotations and finalizers."""

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
BETA_REGION = "failure-domain.beta.kubernetes.io/region"

SELECTED_NODE = "volume.kubernetes.io/selected-node"
BIND_COMPLETED = "pv.kubernetes.io/bind-completed"
BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller"
CLAIM_PROTECTION = "kubernetes.io/pvc-protection"
VOLUME_PROTECTION = "kubernetes.io/pv-protection"
NO_PROVISIONER = "kubernetes.io/no-provisioner"

TEMPLATE_HASH = "pod-template-hash"
REVISION = "deployment.kubernetes.io/revision"
JOB_TRACKING = "batch.kubernetes.io/job-tracking"  # a finalizer that the Job controller removes by itself

MIRROR_POD = "kubernetes.io/config.mirror"
PREEMPTED = "PreemptionByScheduler"  # the reason of a victim's DisruptionTarget condition

RESULT_PREFIX = "kube-scheduler-simulator.sigs.k8s.io/"
