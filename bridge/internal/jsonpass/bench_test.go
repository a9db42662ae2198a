package jsonpass_test

import (
	"testing"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
)

var payment = yuno.Provider.Sample(provider.Sample{Name: "payment.purchase", Resource: "p", Time: time.Now()}).Body

func BenchmarkParse(b *testing.B) {
	b.SetBytes(int64(len(payment)))
	for b.Loop() {
		doc, _ := jsonpass.Parse(payment)
		doc.Release()
	}
}

func BenchmarkCanonical(b *testing.B) {
	doc, _ := jsonpass.Parse(payment)
	var canonical []byte
	b.SetBytes(int64(len(payment)))
	for b.Loop() {
		canonical = doc.Root().AppendCanonical(canonical[:0], jsonpass.Path{"retry"})
	}
}
