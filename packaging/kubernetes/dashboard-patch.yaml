# Step 4: a patch for the Deployment, which adds the dashboard and /metrics. It needs a Secret too.
spec:
  template:
    spec:
      containers:
      - name: dashboard
        image: localhost/brim:0.1.0
        args: [serve, --listen=0.0.0.0:8750, --token-file=/etc/brim/token]
        ports:
        - {name: dashboard, containerPort: 8750}
        resources:
          requests: {cpu: 10m, memory: 64Mi}
          limits: {memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: state, mountPath: /var/lib/brim}
        - {name: dashboard-token, mountPath: /etc/brim, readOnly: true}
        # It has no use for the account's rights, so this hides the account's token.
        - {name: nothing, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      volumes:
      - name: dashboard-token
        secret: {secretName: brim-dashboard, defaultMode: 0440}
      - name: nothing
        emptyDir: {}
