// Package lives tests that payments fold to the truth. It makes up a payment's life,
// has each provider tell it in the shapes that the provider publishes, and delivers that badly.
package lives
