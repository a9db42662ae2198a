// Package e2e tests the whole bridge as its users meet it: over HTTP, from the
// command line, and by reading Kafka.
package e2e
