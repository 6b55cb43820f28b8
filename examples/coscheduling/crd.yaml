# The fields of a PodGroup that Coscheduling reads. The CRD of kubernetes-sigs/scheduler-plugins works as well.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podgroups.scheduling.x-k8s.io
spec:
  group: scheduling.x-k8s.io
  scope: Namespaced
  names: {kind: PodGroup, plural: podgroups, shortNames: [pg]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                minMember: {type: integer, minimum: 1}
                scheduleTimeoutSeconds: {type: integer, minimum: 0}
                minResources:
                  type: object
                  additionalProperties: {x-kubernetes-int-or-string: true}
