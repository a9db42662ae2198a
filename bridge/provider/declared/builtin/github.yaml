# The webhook's content type must be application/json. GitHub does not retry, but
# lets a delivery be sent again by hand for three days.
name: github
retries: 3d
verify:
  signature: {from: "header:X-Hub-Signature-256", prefix: "sha256=", encoding: hex}
event:
  id: "header:X-GitHub-Delivery"
  type: ["{header:X-GitHub-Event}.{action}", "header:X-GitHub-Event"]
  subject: [discussion.id, release.id, deployment.id, repository.id, organization.id, installation.id]
  account: [repository.owner.login, organization.login]
families:
  - {name: issue, types: [pull_request*], subject: pull_request.id, time: pull_request.updated_at, status: pull_request.state}
  - {name: issue, types: [issues.*, issue_comment.*], subject: issue.id, time: issue.updated_at, status: issue.state}
  - {name: code, types: [push], time: repository.pushed_at, stateless: true}
  - {name: code, types: [create, delete], stateless: true}
  - {name: code, types: [release.*]}
  - name: check
    types: [workflow_run.*, workflow_job.*, check_run.*, check_suite.*]
    subject: [workflow_run.id, workflow_job.id, check_run.id, check_suite.id]
    time: [workflow_run.updated_at, check_suite.updated_at, workflow_job.completed_at, check_run.completed_at]
    status: [workflow_run.status, workflow_job.status, check_run.status, check_suite.status]
    substatus: [workflow_run.conclusion, workflow_job.conclusion, check_run.conclusion, check_suite.conclusion]
samples:
  - summary: A pull request was opened.
    headers: {X-GitHub-Event: pull_request, X-GitHub-Delivery: d1}
    body: |
      {"action": "opened", "number": 7, "pull_request": {"id": 1001, "number": 7, "state": "open", "updated_at": "2026-03-01T10:00:00Z"},
       "repository": {"id": 2002, "full_name": "example/shop", "owner": {"login": "example"}}}
  - summary: Commits were pushed. The subject is the repository.
    headers: {X-GitHub-Event: push, X-GitHub-Delivery: d2}
    body: |
      {"ref": "refs/heads/main", "pusher": {"email": "payer@example.com"},
       "repository": {"id": 2002, "full_name": "example/shop", "pushed_at": 1772359200, "owner": {"login": "example"}}}
