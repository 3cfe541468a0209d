apiVersion: apps/v1
kind: Deployment
metadata:
  name: sakura
spec:
  # One pod at a time has the job store and the GPU.
  replicas: 1
  strategy:
    type: Recreate
  # Time to pull the image, and then all that the start-up probe allows.
  progressDeadlineSeconds: 5400
  template:
    spec:
      # The preStop sleep, drain_timeout in config.yaml, and the time that the jobs and the engine take to stop.
      terminationGracePeriodSeconds: 90
      # The variables of a Service named sakura or vllm would be read as settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: sakura
          image: sakura-server
          args: [serve, --config, /etc/sakura/config.yaml, --port, "8080"]
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - configMapRef:
                name: sakura-engine
          env:
            - name: SAKURA_API_KEY
              valueFrom:
                secretKeyRef: { name: sakura, key: api-key }
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef: { name: sakura, key: hf-token, optional: true }
          # An hour to download and load the model.
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 720
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # It passes while the server restarts its own engine, and fails once the server has given up.
          livenessProbe:
            httpGet: { path: "/health?probe=live", port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            # Requests still arrive until every proxy has learnt that the pod is going.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests:
              cpu: "2"
              memory: 12Gi
            limits:
              nvidia.com/gpu: "1"
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: config, mountPath: /etc/sakura, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - name: config
          configMap:
            name: sakura-config
        - name: data
          persistentVolumeClaim:
            claimName: sakura-data
        - name: tmp
          emptyDir: {}
        # vLLM's processes talk through shared memory, of which a container gets only 64 MiB.
        - name: shm
          emptyDir: { medium: Memory, sizeLimit: 8Gi }
