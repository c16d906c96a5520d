apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: runwall
resources: [wall.yaml, runner.yaml, archiver.yaml]

images:
  - name: runwall
    newName: runwall # where you pushed it
    newTag: latest

# Flags of serve that every role gets.
configMapGenerator:
  - name: runwall
    literals:
      - RUNWALL_PUBLIC_URL=https://runwall.example.com
      - RUNWALL_SECRETS_KEY=/etc/runwall/secrets.key
      - RUNWALL_LOG_FORMAT=json
