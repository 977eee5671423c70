# The two roles that cluster.yaml names, as a CloudFormation template. docs/clusters.md has the command.
# Both may use every bucket of the account: put a policy for your own buckets in place of AmazonS3FullAccess.
Description: Roles for the machines of a shotgun-dist cluster
Resources:
  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}
      ManagedPolicyArns:
        - arn:aws:iam::aws:policy/AmazonS3FullAccess
  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}
      ManagedPolicyArns:
        - arn:aws:iam::aws:policy/AmazonEC2FullAccess
        - arn:aws:iam::aws:policy/AmazonS3FullAccess
      Policies:
        - PolicyName: start-workers
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow  # to give each worker its role
                Action: iam:PassRole
                Resource: {"Fn::GetAtt": [WorkerRole, Arn]}
              - Effect: Allow  # to look up Ubuntu's current image
                Action: ssm:GetParameters
                Resource: arn:aws:ssm:*::parameter/aws/service/canonical/*
  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: shotgun-dist-worker
      Roles: [{Ref: WorkerRole}]
  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: shotgun-dist-head
      Roles: [{Ref: HeadRole}]
