# Step 1: an account that can read the cluster, and change nothing.
apiVersion: v1
kind: Namespace
metadata:
  name: brim
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: brim, namespace: brim}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: brim-look}
rules:
- apiGroups: [""]
  resources: [nodes, pods]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: brim-look}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: brim-look}
subjects:
- {kind: ServiceAccount, name: brim, namespace: brim}
