// Package faults is the suite that would catch a broken promise. Simulated
// providers deliver to two replicas of the real binary, on a three-broker Kafka
// and a Redis under Sentinel, while faults strike and two consumer groups read.
// Then every topic, and all that each handler got, is held against every answer.
// docs/faults.md has the commands and the results.
package faults
