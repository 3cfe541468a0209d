# Weights, compiled kernels and the job store. The store is SQLite, which needs a block device and not NFS.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sakura-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 100Gi
