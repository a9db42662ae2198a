# The topics, and which event families go to each. This file is also the
# built-in default. Another provider gets webhooks.<provider>.<family> once it
# has an endpoint, unless you list its families here. See docs/topics.md.
defaults:
  partitions: 6
  replication: 3
  min_insync: 2
  retention: 30d

topics:
  - {name: webhooks.yuno.payment, families: [yuno.payment]} # with refunds, chargebacks and renewals
  - {name: webhooks.yuno.subscription, families: [yuno.subscription]}
  - {name: webhooks.yuno.enrollment, families: [yuno.enrollment]}
  - {name: webhooks.yuno.payout, families: [yuno.payout]}
  - {name: webhooks.yuno.onboarding, families: [yuno.onboarding]}
  - {name: webhooks.yuno.split-transfer, families: [yuno.split_transfer]} # with reversals
  - {name: webhooks.yuno.banking, families: [yuno.banking]}
  - {name: webhooks.yuno.report, families: [yuno.report], partitions: 1}
  - {name: webhooks.yuno.other, families: [yuno.other], partitions: 1}

  - {name: webhooks.paylead.reward, families: [paylead.reward]}
  - {name: webhooks.paylead.consumer-reward, families: [paylead.consumer_reward]}
  - {name: webhooks.paylead.offer, families: [paylead.offer], partitions: 1}
  - {name: webhooks.paylead.payout, families: [paylead.payout], partitions: 1}
  - {name: webhooks.paylead.file, families: [paylead.file], partitions: 1}
  - {name: webhooks.paylead.other, families: [paylead.other], partitions: 1}

  # Authentic bodies that were not understood. It cannot be redacted: restrict it.
  - {name: webhooks.quarantine, families: [quarantine], partitions: 1}
