# A wall keeps its owner.token, which would otherwise be made anew for each pod.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: runwall-wall}
spec:
  serviceName: runwall
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: &labels {app: runwall, role: wall}
  template:
    metadata: {labels: *labels}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # Their variables would begin with RUNWALL_, as flags do.
      containers:
        - name: wall
          image: runwall
          args: [serve, --role=wall]
          envFrom:
            - configMapRef: {name: runwall}
            - secretRef: {name: runwall-stores}
          ports:
            - {name: http, containerPort: 7070}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 150}
          # Not /readyz: a wall that can take no run still shows those that there are.
          readinessProbe: {httpGet: {path: /healthz, port: http}}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          resources: {requests: {cpu: "1", memory: 1Gi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/runwall}
            - {name: key, mountPath: /etc/runwall, readOnly: true}
      volumes:
        - {name: key, secret: {secretName: runwall-key, defaultMode: 0400}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: runwall}
spec:
  selector: {app: runwall, role: wall}
  ports:
    - {name: http, port: 80, targetPort: http}
