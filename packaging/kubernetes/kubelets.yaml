# Lets brim read usage from the kubelets. With --prometheus it is not needed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: brim-kubelets}
rules:
- apiGroups: [""]
  resources: [nodes/metrics]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: brim-kubelets}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: brim-kubelets}
subjects:
- {kind: ServiceAccount, name: brim, namespace: brim}
