// Package upgrade tests that what earlier releases stored is still honoured, and
// that what their docs told users to write still runs. It builds each of them
// from the repository's history, and lets it do the writing.
package upgrade
