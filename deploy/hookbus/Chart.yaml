apiVersion: v2
name: hookbus
description: Receives providers' webhooks, and publishes them to Kafka
type: application
version: 0.1.0
kubeVersion: ">=1.27.0-0"
