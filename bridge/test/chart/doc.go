// Package chart tests the Helm chart, and keeps its schema current.
package chart
