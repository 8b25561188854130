# Scaling on lag, with KEDA. List this under `components` in an overlay of base or of gpu.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scaled-object.yaml]
patches:
  - target: { kind: StatefulSet, name: notesieve-worker }
    patch: '[{"op": "remove", "path": "/spec/replicas"}]' # or each apply would undo the scaler's choice
