// Package faults is the suite that would catch a broken promise. Simulated
// providers deliver to two replicas of the real binary, on a three-broker Kafka
// and a Redis under Sentinel, while faults strike; then every topic is read and
// held against every answer. docs/faults.md has the commands and the results.
package faults
