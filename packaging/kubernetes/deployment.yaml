# Step 2: runs `brim kube serve` in the cluster. It needs the Secret that docs/kubernetes.md makes.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: brim, namespace: brim}
spec:
  # It holds what brim has learned, and the journal. SQLite needs a disk, and not NFS.
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: brim, namespace: brim}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: brim}
  template:
    metadata:
      labels: {app.kubernetes.io/name: brim}
    spec:
      serviceAccountName: brim
      # The Service would set variables whose names begin with BRIM_.
      enableServiceLinks: false
      # On its way out, brim takes the resource off 20 nodes a second.
      terminationGracePeriodSeconds: 300
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: brim
        image: localhost/brim:0.1.0
        args:
        - kube
        - serve
        - --listen=0.0.0.0:8752
        - --token-file=/etc/brim/token
        # - --prometheus=http://prometheus.monitoring:9090
        ports:
        - {name: extender, containerPort: 8752}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 2Gi}
        startupProbe:
          httpGet: {path: /healthz, port: extender}
          periodSeconds: 2
          timeoutSeconds: 10
          failureThreshold: 150
        livenessProbe:
          httpGet: {path: /healthz, port: extender}
          timeoutSeconds: 10
          failureThreshold: 12
        readinessProbe:
          httpGet: {path: /readyz, port: extender}
          timeoutSeconds: 10
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: state, mountPath: /var/lib/brim}
        - {name: token, mountPath: /etc/brim, readOnly: true}
      volumes:
      - name: state
        persistentVolumeClaim: {claimName: brim}
      - name: token
        secret: {secretName: brim-extender, defaultMode: 0440}
