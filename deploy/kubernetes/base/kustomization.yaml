apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, review.yaml]
labels:
  - pairs: { app.kubernetes.io/name: notesieve }
    includeSelectors: true
images:
  - { name: notesieve, newTag: cpu } # add newName: your registry's
# The ConfigMap's name holds a hash of the file, so a change of settings rolls the pods.
configMapGenerator:
  - { name: notesieve, files: [notesieve.toml] }
