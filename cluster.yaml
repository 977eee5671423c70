# An autoscaling Ray cluster on AWS: one small head, and up to 32 spot workers of 32 cores each.
# It needs the roles of jobs/aws-roles.yaml, and a wheel in dist/. docs/clusters.md has the commands.
cluster_name: shotgun-dist
max_workers: 32
upscaling_speed: 2.0
idle_timeout_minutes: 5
auth_mode: token

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # The head schedules; it annotates nothing.
    node_config:
      InstanceType: m7a.xlarge
      ImageId: &ubuntu resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 60, VolumeType: gp3, Encrypted: true}
      MetadataOptions: &metadata {HttpTokens: required}
      # The role that `ray up` would make can neither give workers a role nor look up their image.
      IamInstanceProfile: {Name: shotgun-dist-head}
  worker:
    min_workers: 0
    max_workers: 32
    resources: {CPU: 32}
    node_config:
      # One type for all workers: a document's senses are reproducible on one kind of CPU.
      InstanceType: c7a.8xlarge
      ImageId: *ubuntu
      BlockDeviceMappings: *disk
      MetadataOptions: *metadata
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: shotgun-dist-worker}

# Only the wheel travels, never a corpus that lies in the checkout.
file_mounts:
  ~/wheels: dist

setup_commands:
  - cloud-init status --wait || true
  - sudo apt-get update -q && sudo apt-get install -qy python3-venv
  - python3 -m venv ~/venv
  - grep -q venv/bin/activate ~/.bashrc || echo '. ~/venv/bin/activate' >> ~/.bashrc
  - ~/venv/bin/pip install 'ray[default]==2.61.0' boto3 "$(ls -t ~/wheels/shotgun_dist-*.whl | head -1)[s3]"
  # A rebuilt wheel may have the version that is already installed.
  - ~/venv/bin/pip install --force-reinstall --no-deps "$(ls -t ~/wheels/shotgun_dist-*.whl | head -1)"
  # Compiles the kernels once, rather than in every worker.
  - ~/venv/bin/python -c 'import shotgun_dist; shotgun_dist.Annotator().warm_up()'
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ORT_DISABLE_TELEMETRY=1 ray start --head --port=6379 --object-manager-port=8076
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=127.0.0.1 --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ORT_DISABLE_TELEMETRY=1 ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
    --disable-usage-stats
