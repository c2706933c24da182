# A Ray cluster for tourney, for KubeRay 1.6 or later. Replace `course/tourney` with an image that
# has tourney, the compilers, libseccomp, bash, tar and wget, and `rayVersion` with its Ray's.
#
#     kubectl apply -f kuberay.yaml
#     head=$(kubectl get pod -l ray.io/cluster=tourney,ray.io/node-type=head -o name)
#     kubectl cp course "${head#pod/}:/data/course"
#     kubectl exec -it "$head" -- tourney run /data/course --address localhost:6379 --sandbox native
#     kubectl cp "${head#pod/}:/data/course/results" results
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tourney-data # the store outlives the head pod
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: tourney
spec:
  rayVersion: "2.61.0"
  authOptions: {mode: token}
  headGroupSpec:
    rayStartParams: {disable-usage-stats: "true"}
    template:
      spec:
        automountServiceAccountToken: false
        containers:
          - name: ray-head
            image: &image course/tourney
            env: &environment
              - {name: RAY_worker_niceness, value: "0"}
              - {name: RAY_memory_monitor_refresh_ms, value: "0"}
            # The `native` sandbox creates namespaces and mounts. Seats have no capability.
            securityContext: &security
              runAsUser: 0
              capabilities:
                add: [SYS_ADMIN, SYS_CHROOT, SYS_PTRACE]
              appArmorProfile: {type: Unconfined}
            resources: &resources
              requests: {cpu: "4", memory: 8Gi}
              limits: {cpu: "4", memory: 8Gi}
            volumeMounts:
              - {name: data, mountPath: /data}
        volumes:
          - name: data
            persistentVolumeClaim: {claimName: tourney-data}
  workerGroupSpecs:
    - groupName: workers
      replicas: 2
      minReplicas: 1
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          automountServiceAccountToken: false
          containers:
            - name: ray-worker
              image: *image
              env: *environment
              securityContext: *security
              resources: *resources
