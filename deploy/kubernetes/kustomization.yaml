# One vLLM server. It needs an image in your registry, a model and the Secret `sakura`: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - volume.yaml

labels:
  - pairs:
      app.kubernetes.io/name: sakura-server
    includeSelectors: true

images:
  - name: sakura-server
    newName: registry.example.com/sakura-server
    newTag: vllm

# A generated name ends in a hash of the content, so applying an edit restarts the pod.
configMapGenerator:
  - name: sakura-config
    files: [config.yaml]
  - name: sakura-engine
    envs: [engine.env]
