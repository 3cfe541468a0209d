apiVersion: v1
kind: Service
metadata:
  name: sakura
spec:
  ports:
    - name: http
      port: 80
      targetPort: http
